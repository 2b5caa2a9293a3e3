import { Injectable } from '@nestjs/common';
import { Cron, CronExpression } from '@nestjs/schedule';
import { EventCenter } from '../events/event-center';
import type { Events } from '../events/events';
import { BackoffsService } from '../fleet/controllers/backoffs.service';
import { FleetService } from '../fleet/controllers/fleet.service';
import { Settings } from '../platform/config/settings';
import { Leadership } from '../platform/leadership/leadership';
import type { Term } from '../platform/leadership/term';
import { CRON_OPTIONS, Loops } from '../platform/loops/loops';
import type { Retries } from '../platform/loops/retries';
import { ControllerHealth } from './controller-health';
import { HealthRecorder } from './health-recorder';
import { PollRunner, SHUTTING_DOWN } from './poll-runner';
import { PollSchedule } from './poll-schedule';
import { SilenceJudge } from './silence-judge';

/** The name of the cron job in Nest's `SchedulerRegistry`. */
export const REGULAR_POLLS = 'regular polls';
const TICK_MS = 25;
/** A controller that still answers this long after it announced its shutdown is given builds again. */
const SHUTDOWN_BELIEVED_MS = 30_000;

/**
 * Sends the polls while this instance leads. A cron job sends the regular ones. A quicker timer sends those that were
 * brought forward through `PollSchedule`, and has `SilenceJudge` check the controllers that do not answer.
 */
@Injectable()
export class FleetPoller {
  private readonly retries: Retries;

  constructor(
    private readonly leadership: Leadership,
    loops: Loops,
    events: EventCenter,
    private readonly fleet: FleetService,
    private readonly schedule: PollSchedule,
    private readonly runner: PollRunner,
    private readonly silenceJudge: SilenceJudge,
    private readonly recorder: HealthRecorder,
    private readonly backoffs: BackoffsService,
    private readonly settings: Settings,
  ) {
    this.retries = loops.retriesOnLeader({ name: 'polling controllers', item: 'controller' });
    leadership.onTermStart((term) => {
      const timer = setInterval(() => this.tick(term), TICK_MS);
      term.onEnd(() => clearInterval(timer));
    });
    const reading = loops.onLeader({ name: 'reading the fleet', everyMs: 1000 }, (term) => this.readFleet(term));
    events.on('controller.changed', reading.wake);
    events.on('controller.pushed', (push) => this.onHookPush(push));
  }

  /** The wall clock only says when a round runs. Which polls are due in it is decided on the monotonic clock. */
  @Cron(CronExpression.EVERY_SECOND, { name: REGULAR_POLLS, ...CRON_OPTIONS })
  sendRegularPolls(): void {
    const term = this.leadership.currentTerm;
    if (!term?.working) return;
    const now = performance.now();
    for (const health of this.schedule.of(term).controllers.values()) {
      health.poller.roundAt = now;
      this.pollIfDue(term, health, now);
    }
  }

  /** Also sends a regular poll that its round could not send, as the poll before it was still under way. */
  private tick(term: Term): void {
    if (!term.working) return;
    const now = performance.now();
    const { controllers, wanted } = this.schedule.of(term);
    for (const [id, health] of controllers) {
      health.wanted = wanted.has(id) ? wanted.size : 0;
      this.pollIfDue(term, health, now);
    }
    this.silenceJudge.judge(term, [...controllers.values()], now);
  }

  private pollIfDue(term: Term, health: ControllerHealth, now: number): void {
    const { id, name } = health.controller;
    if (this.retries.isSetAside(name) || !health.isPollDue(now)) return;
    const giveUp = (cause: string) =>
      this.backoffs.backOffAllJobs(term, id, `the scheduler can't take in its polls: ${cause}`);
    void this.retries.start({ id: name, giveUp }, () => this.runner.poll(term, health));
  }

  private async onHookPush({ controllerId, event, session }: Events['controller.pushed']): Promise<void> {
    const term = this.leadership.currentTerm;
    const health = term && this.schedule.of(term).controllers.get(controllerId);
    if (!health || term.closing) return;
    health.pushedAt = performance.now();
    if (event === 'ended') health.endPushedAt = health.pushedAt;
    health.poller.pollSoon(0);
    this.pollIfDue(term, health, performance.now());
    if (event !== 'stopping' || session !== health.controller.session) return;
    health.shutdown = { session, until: health.pushedAt + SHUTDOWN_BELIEVED_MS };
    await this.recorder.record(term, health, { paused: SHUTTING_DOWN });
  }

  /** A controller that has another address or other credentials begins afresh. */
  private async readFleet(term: Term): Promise<void> {
    const stored = new Map((await this.fleet.all()).map((controller) => [controller.id, controller]));
    const { controllers } = this.schedule.of(term);
    for (const id of controllers.keys()) if (!stored.has(id)) controllers.delete(id);
    for (const [id, controller] of stored) {
      const health = controllers.get(id);
      if (health?.controller.revision === controller.revision) health.controller = controller;
      else controllers.set(id, new ControllerHealth(controller, this.settings.env.JSCHED_DOWN_AFTER_MS));
    }
  }
}
