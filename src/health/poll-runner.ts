import { Injectable } from '@nestjs/common';
import { BackoffsService } from '../fleet/controllers/backoffs.service';
import type { ObservedFields } from '../fleet/controllers/controllers.repository';
import { FleetService } from '../fleet/controllers/fleet.service';
import { HookLoader } from '../fleet/hook/hook-loader';
import { isSameProcess, type JenkinsProcess } from '../jenkins/client/identity-calls';
import type { JenkinsClient } from '../jenkins/client/jenkins-client';
import { whyUnsupported } from '../jenkins/client/jenkins-version';
import { JenkinsError } from '../jenkins/jenkins-error';
import { Settings } from '../platform/config/settings';
import type { Term } from '../platform/leadership/term';
import { ControllerAdmissionCheck } from './controller-admission-check';
import type { ControllerHealth } from './controller-health';
import { HealthRecorder } from './health-recorder';
import { NodeKeeper } from './node-keeper';
import { PollObserver } from './poll-observer';
import { fastIntervalMs, isIntervalOver } from './poll-pace';

/** Quiet-down is read at most once in this many fast polls. */
const QUIET_DOWN_POLLS = 4;
const QUIET_DOWN_TIMEOUT_MS = 2000;
const PLUGINS_EVERY_MS = 60_000;
const QUICK_POLL_MS = 1000;
/** A controller that has had this many outages in a short while is backed off when it returns. */
const OUTAGES_FOR_BACKOFF = 3;
/** The `paused` of a controller whose hook has announced a shutdown. */
export const SHUTTING_DOWN = 'shutting down';

/** Runs one poll of a controller: has its attempts reconciled, stores what it shows, and admits a controller that returns. */
@Injectable()
export class PollRunner {
  constructor(
    private readonly fleet: FleetService,
    private readonly recorder: HealthRecorder,
    private readonly hook: HookLoader,
    private readonly observer: PollObserver,
    private readonly nodeKeeper: NodeKeeper,
    private readonly backoffs: BackoffsService,
    private readonly settings: Settings,
    private readonly admissionCheck: ControllerAdmissionCheck,
  ) {}

  async poll(term: Term, health: ControllerHealth): Promise<void> {
    const record = (observed: ObservedFields) => this.recorder.record(term, health, observed);
    const client = this.fleet.client(health.controller);
    const answer = await health.poller.poll(client);
    if (!answer) return;
    // Reads that are overdue while polls are quick were probably lost. On a slow controller they are only slow too.
    if (performance.now() - answer.askedAt < QUICK_POLL_MS) client.pendingRequests.repeatOverdueReads();
    const { session, version, executors, offline } = answer.observation;
    const { id } = health.controller;
    const unsupported = whyUnsupported(version);
    if (unsupported) return record({ state: 'down', session: null, version, problem: `it is ${unsupported}` });
    const identity = await client.identity.of(session, health.controller);
    const duplicate = (await this.fleet.all()).find((it) => it.id !== id && isSameProcess(it, { session, identity }));
    const isNewSession = session !== health.controller.session;
    if (duplicate && (isNewSession || duplicate.id < id)) {
      const problem = `it is the Jenkins that is registered as "${duplicate.name}"`;
      return record({ state: 'down', session: null, problem });
    }
    if (health.controller.state === 'up' && isNewSession)
      await record({ state: 'suspect', problem: 'it restarted, and its builds are being looked for' });

    const poll = { ...answer, controller: health.controller, client };
    const { otherLoad, hasBuilds, reconciled } = await this.observer.observe(term, poll);
    health.busy = hasBuilds || otherLoad > 0;
    await this.readQuietDownAndPlugins(term, health, client, session);
    const isShuttingDown = health.shutdown?.session === session && performance.now() < health.shutdown.until;
    const paused = isShuttingDown
      ? SHUTTING_DOWN
      : ((offline && `offline: ${offline}`) ?? (health.quietingDown ? 'in quiet-down' : null));
    const nodes = this.nodeKeeper.afterPoll(term, health, answer.observation);
    await record({ version, executors, otherLoad, paused, nodes });
    if (!isNewSession && identity !== health.controller.identity) await record({ identity });
    if (health.controller.state === 'up' || health.admitting || health.controller.gone) return;
    health.admitting = true;
    await this.admit(term, health, { session, identity }, reconciled).finally(() => (health.admitting = false));
  }

  /** These cost a request each, so they are read less often than the controller is polled. */
  private async readQuietDownAndPlugins(
    term: Term,
    health: ControllerHealth,
    client: JenkinsClient,
    session: string,
  ): Promise<void> {
    const now = performance.now();
    const restarted = session !== health.pluginsSession;
    try {
      if (restarted || isIntervalOver(now - health.quietDownReadAt, QUIET_DOWN_POLLS * fastIntervalMs(health.wanted))) {
        health.quietDownReadAt = now;
        health.quietingDown = await client.controller.quietingDown(QUIET_DOWN_TIMEOUT_MS);
      }
      if (restarted || isIntervalOver(now - health.pluginsReadAt, PLUGINS_EVERY_MS)) {
        health.pluginsReadAt = now;
        health.pluginsSession = session;
        await this.recorder.record(term, health, { plugins: await client.controller.plugins() });
      }
    } catch (error) {
      // Only the poll itself decides on the controller's health.
      if (!(error instanceof JenkinsError)) throw error;
    }
  }

  /** A returning controller gets work only after its builds have been accounted for, and the hook is loaded. */
  private async admit(
    term: Term,
    health: ControllerHealth,
    { session, identity }: JenkinsProcess & { session: string },
    reconciled: Promise<unknown>,
  ): Promise<void> {
    await Promise.all([reconciled, this.admissionCheck.beforeAdmitting(term, health.controller)]);
    try {
      await this.hook.beforeWork(term, health.controller, session);
    } catch (error) {
      if (!(error instanceof JenkinsError)) throw error;
      // The next poll tries again.
      return;
    }
    const rememberedMs = 10 * this.settings.env.JSCHED_KEEP_OUT_MS;
    health.outageTimes = health.outageTimes.filter((at) => performance.now() - at < rememberedMs);
    const { id, state, session: before, maintenance } = health.controller;
    const restarted = state !== 'down' && before !== null && ![before, health.countedSession].includes(session);
    health.countedSession = session;
    if (restarted) health.outageTimes.push(performance.now());
    if (maintenance) health.outageTimes = [];
    const outages = health.outageTimes.length;
    if ((state === 'down' || restarted) && outages >= OUTAGES_FOR_BACKOFF)
      await this.backoffs.backOffAllJobs(term, id, `it went down ${outages} times in a short while`);
    const up = { state: 'up', session, identity, problem: null, downSince: null, rerunsSuspended: false } as const;
    await this.recorder.record(term, health, up, () => !health.poller.silence);
  }
}
