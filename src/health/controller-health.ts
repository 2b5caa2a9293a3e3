import type { EventCenter } from '../events/event-center';
import type { Events } from '../events/events';
import type { BackoffsService } from '../fleet/controllers/backoffs.service';
import type { Controller } from '../fleet/controllers/controller.entity';
import type { ObservedFields } from '../fleet/controllers/controllers.repository';
import type { FleetService } from '../fleet/controllers/fleet.service';
import type { JenkinsClient } from '../jenkins/client/jenkins-client';
import { JenkinsError } from '../jenkins/jenkins-error';
import type { Settings } from '../platform/config/settings';
import type { Clock } from '../platform/database/clock';
import type { Term } from '../platform/leadership/term';
import type { Log } from '../platform/logging/log';
import type { Background } from '../platform/loops/background';
import type { Retries } from '../platform/loops/retries';
import { KeyedMutex } from '../platform/util/keyed-mutex';
import { ControllerPoller } from './controller-poller';
import type { PollObserver } from './poll-observer';
import {
  BUSY_INTERVAL_MS,
  fastIntervalMs,
  type HealthSummary,
  isHookTrusted,
  isProcessGone,
  pollIntervalMs,
  shouldSuspendReruns,
  verdictOn,
} from './verdict';

/** Quiet-down is read at most as often as one in this many hurried polls. */
const QUIET_DOWN_POLLS = 4;
const PLUGINS_MS = 60_000;
const QUICK_POLL_MS = 1000;
const FLAPS = 3;
/** A controller that goes on answering for this long after it announced its shutdown is taken at its deeds. */
const STOPPING_MS = 30_000;
const STOPPING = 'shutting down';

export interface WatchTools {
  term: Term;
  fleet: FleetService;
  holds: BackoffsService;
  events: EventCenter;
  background: Background;
  polls: Retries;
  settings: Settings;
  clock: Clock;
  log: Log;
  observer: PollObserver;
  admission: (controller: Controller) => Promise<void>;
}

/** Turns one controller's polls into its stored state. */
export class ControllerHealth {
  readonly poller: ControllerPoller;
  /** How many controllers builds wait for, if this is one of them. */
  wanted = 0;
  private busy = true;
  private reconciling = false;
  private judging = false;
  private quietingDown = false;
  private readonly readAt = { quietDown: -Infinity, plugins: -Infinity };
  private pluginsSession: string | null = null;
  /** When it went down, or restarted too quickly for that. */
  private downs: number[] = [];
  private countedSession?: string;
  private pushedAt = -Infinity;
  private endedAt = -Infinity;
  private stopping?: { session: string; until: number };
  private readonly turns = new KeyedMutex();

  constructor(
    public controller: Controller,
    private readonly tools: WatchTools,
  ) {
    this.poller = new ControllerPoller(tools.settings.env.JSCHED_DOWN_AFTER_MS);
  }

  /** Its pod is gone, or an operation is restarting it, which says nothing about the network. */
  private get isExcused(): boolean {
    return this.controller.gone !== null || (this.controller.maintenance !== null && this.poller.sawStarting);
  }

  get standing(): HealthSummary {
    if (this.isExcused) return { state: 'down', braked: false, silence: this.poller.silence };
    return { state: this.controller.state, braked: this.controller.braked, silence: this.poller.silence };
  }

  pollIfDue(now = performance.now()): void {
    const interval = pollIntervalMs({
      state: this.controller.state,
      busy: this.busy || this.controller.maintenance !== null,
      wanted: this.wanted,
      sincePushMs: now - this.pushedAt,
    });
    const { polls, holds, term } = this.tools;
    const { id, name } = this.controller;
    if (polls.isSetAside(name) || !this.poller.isDue(now, interval)) return;
    const giveUp = (cause: string) => holds.backOffAllJobs(term, id, `the scheduler can't take in its polls: ${cause}`);
    void polls.start({ id: name, giveUp }, () => this.poll());
  }

  /** The hook tells when an execution starts. We look without one, and if an end was told that may have been its own. */
  expectStart(sentAt: number, inMs: number): void {
    const willBeTold = isHookTrusted(performance.now() - this.pushedAt) && this.endedAt < sentAt;
    this.poller.pollSoon(willBeTold ? BUSY_INTERVAL_MS : inMs);
  }

  async hear({ event, session }: Events['controller.pushed']): Promise<void> {
    this.pushedAt = performance.now();
    if (event === 'ended') this.endedAt = this.pushedAt;
    this.poller.pollSoon(0);
    this.pollIfDue();
    if (event !== 'stopping' || session !== this.controller.session) return;
    this.stopping = { session, until: this.pushedAt + STOPPING_MS };
    await this.record({ paused: STOPPING });
  }

  /** `brakedAt` is the last time at which there was reason to hold reruns back. */
  judge(now: number, fleet: HealthSummary[], brakedAt: number): void {
    const old = this.controller;
    const verdict = this.judging ? null : this.verdictOn(now, fleet, brakedAt);
    if (!verdict || (verdict.state === old.state && verdict.braked === old.braked && verdict.problem === old.problem))
      return;
    this.judging = true;
    void this.tools.background
      .run('judging a controller', () => this.record(verdict, () => old.gone !== null || this.poller.silence !== null))
      .finally(() => (this.judging = false));
  }

  private verdictOn(now: number, fleet: HealthSummary[], brakedAt: number): ObservedFields | null {
    const { silence } = this.poller;
    const old = this.controller;
    if (old.gone) return { state: 'down', braked: false, problem: old.gone };
    if (!silence) return null;
    const downAfterMs = this.tools.settings.env.JSCHED_DOWN_AFTER_MS;
    const state = old.state === 'down' ? 'down' : verdictOn(silence, now, downAfterMs, brakedAt);
    // When the network returns, the last controller to answer gets the full time allowed for silence.
    const released = now - brakedAt >= downAfterMs;
    // Those that fell silent well before it did not do so with it.
    const held = () =>
      old.state === 'down' ? old.braked && !released : shouldSuspendReruns(fleet, silence.since - downAfterMs);
    const braked = state === 'down' && !isProcessGone(silence, now) && !this.isExcused && held();
    return { state, braked, problem: silence.cause };
  }

  private async poll(): Promise<void> {
    const { fleet, observer } = this.tools;
    const client = fleet.client(this.controller);
    const seen = await this.poller.poll(client);
    if (!seen) return;
    // A controller that is slow for all has swallowed nothing.
    if (performance.now() - seen.askedAt < QUICK_POLL_MS) client.pendingRequests.repeatOverdueReads();
    const { session, version, executors, offline } = seen.observation;
    const twin = (await fleet.all()).find((other) => other.session === session && other.id !== this.controller.id);
    if (twin && (session !== this.controller.session || twin.id < this.controller.id)) {
      return this.record({
        state: 'down',
        session: null,
        problem: `it is the Jenkins that is registered as "${twin.name}"`,
      });
    }
    if (this.controller.state === 'up' && session !== this.controller.session) {
      await this.record({ state: 'suspect', problem: 'it restarted, and its builds are being looked for' });
    }
    const { otherLoad, hasBuilds, reconciled } = await observer({ ...seen, controller: this.controller, client });
    this.busy = hasBuilds || otherLoad > 0;
    await this.readRarely(client, session);
    const stopping = this.stopping?.session === session && performance.now() < this.stopping.until;
    const paused = stopping
      ? STOPPING
      : ((offline && `offline: ${offline}`) ?? (this.quietingDown ? 'in quiet-down' : null));
    await this.record({ version, executors, otherLoad, paused });
    if (this.controller.state !== 'up' && !this.reconciling && !this.controller.gone)
      await this.admit(session, reconciled);
  }

  private async readRarely(client: JenkinsClient, session: string): Promise<void> {
    const now = performance.now();
    const restarted = session !== this.pluginsSession;
    try {
      if (restarted || now - this.readAt.quietDown >= QUIET_DOWN_POLLS * fastIntervalMs(this.wanted)) {
        this.readAt.quietDown = now;
        this.quietingDown = await client.controller.quietingDown(2000);
      }
      if (restarted || now - this.readAt.plugins >= PLUGINS_MS) {
        this.readAt.plugins = now;
        this.pluginsSession = session;
        await this.record({ plugins: await client.controller.plugins() });
      }
    } catch (error) {
      // Only the poll itself decides on the controller's health.
      if (!(error instanceof JenkinsError)) throw error;
    }
  }

  /** A returning controller gets work only after its builds have been accounted for. */
  private async admit(session: string, reconciled: Promise<unknown>): Promise<void> {
    const { term, holds, settings, admission } = this.tools;
    this.reconciling = true;
    try {
      await Promise.all([reconciled, admission(this.controller)]);
      this.downs = this.downs.filter((at) => performance.now() - at < 10 * settings.env.JSCHED_KEEP_OUT_MS);
      const { state, session: before } = this.controller;
      const restarted = state !== 'down' && before !== null && ![before, this.countedSession].includes(session);
      this.countedSession = session;
      if (restarted) this.downs.push(performance.now());
      if (this.controller.maintenance) this.downs = [];
      if ((state === 'down' || restarted) && this.downs.length >= FLAPS) {
        await holds.backOffAllJobs(
          term,
          this.controller.id,
          `it went down ${this.downs.length} times in a short while`,
        );
      }
      await this.record(
        { state: 'up', session, problem: null, downSince: null, braked: false },
        () => !this.poller.silence,
      );
    } finally {
      this.reconciling = false;
    }
  }

  private record(given: ObservedFields, stillTrue = () => true): Promise<void> {
    const { term, fleet, events, clock, log } = this.tools;
    return this.turns.run('', async () => {
      const old = await fleet.get(this.controller.id);
      if (old?.revision !== this.controller.revision || !stillTrue()) return;
      if (old.gone && given.state && given.problem !== old.gone) return;
      const fell = given.state === 'down' && old.state !== 'down';
      const findings = { ...given, ...(fell && { downSince: clock.now() }) };
      await fleet.recordObserved(term, old, findings);
      this.controller = (await fleet.get(old.id)) ?? old;
      if (given.state && given.state !== old.state) {
        log[given.state === 'up' ? 'info' : 'warn'](`a controller is ${given.state}`, {
          controller: old.name,
          cause: given.problem ?? undefined,
        });
      }
      if (!fell) return;
      if (!given.braked) this.downs.push(performance.now());
      events.emit('controller.down', { controllerId: old.id });
      fleet.client(old).pendingRequests.abandonReads();
    });
  }
}
