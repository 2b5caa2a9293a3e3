import { setImmediate as nextTurn } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import { parseCron } from '../../jenkins/syntax/cron';
import { CronMinute, MINUTE_MS } from '../../jenkins/syntax/cron-ticks';
import { TriggerIndexRepository } from '../../jobs/trigger-index/trigger-index.repository';
import { digest } from '../../platform/crypto/digest';
import { Clock } from '../../platform/database/clock';
import { PerTerm } from '../../platform/leadership/per-term';
import type { Term } from '../../platform/leadership/term';
import type { Loop } from '../../platform/loops/loop';
import { Loops } from '../../platform/loops/loops';
import type { RetryItem } from '../../platform/loops/retries';
import { SchedulingConfigService } from '../../queue/scheduling-config.service';
import { TimersRepository } from './timers.repository';
import { FIRINGS_PER_TRANSACTION, isAccepted, type TriggerFiring, TriggerSubmitter } from './trigger-submitter';
import { type ActiveTimer, TriggersQueries } from './triggers.queries';

/** A missed tick is fired late only within this time: a nightly deployment must not begin at noon. */
const CATCH_UP_MINUTES = 60;
/**
 * A tick is fired this late. A controller checks its own timers in the first second of a minute. A Jenkinsfile that we
 * had started by then would have set this very tick there, and it would be built twice (seen on Jenkins 2.568.2).
 */
const FIRE_DELAY_MS = 5000;
const PAGE = 200;
/** Timers are evaluated for this long before other work gets its turn. */
const SLICE_MS = 10;

/** What the leader keeps in memory for its term. */
interface TimerState {
  term: Term;
  /** The last minute whose ticks have been worked out. */
  readUntil?: number;
  /** The last minute that is stored as done. */
  doneUntil?: number;
  /** The ticks that have yet to be fired, by job. */
  pending: Map<number, TriggerFiring>;
}

/** Fires the jobs' timers, on the database's clock. */
@Injectable()
export class TimerTrigger {
  private readonly loop: Loop;
  private readonly state = new PerTerm((term): TimerState => ({ term, pending: new Map() }));

  constructor(
    loops: Loops,
    private readonly repository: TimersRepository,
    private readonly queries: TriggersQueries,
    private readonly triggerIndex: TriggerIndexRepository,
    private readonly submitter: TriggerSubmitter,
    private readonly schedulingConfig: SchedulingConfigService,
    private readonly clock: Clock,
  ) {
    this.loop = loops.onLeader({ name: 'firing timers', item: 'the job with id', everyMs: 500 }, (term) =>
      this.runOnce(this.state.of(term)),
    );
  }

  /** A tick's build has a key of its own, so a minute that a leader left half done is simply done again. */
  private async runOnce(state: TimerState): Promise<void> {
    const minute = Math.floor((this.clock.now().getTime() - FIRE_DELAY_MS) / MINUTE_MS) * MINUTE_MS;
    const { term, pending } = state;
    if (state.readUntil !== minute) {
      for (const firing of await this.latestTicks(await this.minutesUpTo(minute, state)))
        pending.set(firing.jobId, firing);
      state.readUntil = minute;
    }
    const firings = [...pending.values()];
    for (let from = 0; from < firings.length; from += FIRINGS_PER_TRANSACTION) {
      await this.loop.batch(
        firings.slice(from, from + FIRINGS_PER_TRANSACTION),
        (firing) => this.itemOf(state, firing),
        async (some) => {
          await this.fire(term, some);
          for (const { jobId } of some) pending.delete(jobId);
        },
      );
    }
    if (pending.size > 0 || state.doneUntil === minute) return;
    await term.transaction((tx) => this.repository.setDoneUntil(tx, new Date(minute)));
    state.doneUntil = minute;
  }

  private async minutesUpTo(minute: number, { readUntil }: TimerState): Promise<CronMinute[]> {
    const progress = await this.repository.progress();
    const behind = (minute - (readUntil ?? progress?.doneUntil?.getTime() ?? 0)) / MINUTE_MS;
    // A clock that was set back leaves the progress ahead of it.
    const count = behind < 0 ? 1 : Math.min(behind, CATCH_UP_MINUTES);
    return Array.from({ length: count }, (_, index) => new CronMinute(minute - index * MINUTE_MS));
  }

  private itemOf({ term, pending }: TimerState, { jobId, at }: TriggerFiring): RetryItem {
    const giveUp = async (cause: string) => {
      const message = `No build was made for the tick at ${at.toISOString()}: ${cause}`;
      await term.transaction((tx) =>
        this.triggerIndex.saveProblem(tx, { jobId, kind: 'refused', message, at: this.clock.now() }),
      );
      pending.delete(jobId);
    };
    return { id: jobId, giveUp };
  }

  /** The latest tick of each timer among the minutes, which come newest first. */
  private async latestTicks(minutes: CronMinute[]): Promise<TriggerFiring[]> {
    const firings: TriggerFiring[] = [];
    let sliceFrom = performance.now();
    for await (const { jobId, name, specs, zone, since } of this.timers()) {
      try {
        const lines = (JSON.parse(specs) as string[]).flatMap((spec) => parseCron(spec, name));
        const tick = minutes.find((minute) => minute.at >= since.getTime() && minute.isTickOf(lines, zone));
        const at = tick && new Date(tick.at);
        if (at)
          firings.push({
            jobId,
            key: digest('timer', jobId, tick.at),
            cause: { tick: at.toISOString() },
            at,
            originAt: at,
          });
      } catch (error) {
        this.loop.failed({ id: jobId }, error);
      }
      if (performance.now() - sliceFrom > SLICE_MS) sliceFrom = await nextTurn().then(() => performance.now());
    }
    return firings;
  }

  private async *timers(): AsyncGenerator<ActiveTimer> {
    for (let page: ActiveTimer[] | undefined; !page || page.length === PAGE; yield* page) {
      page = await this.queries.activeTimersAfter(page?.at(-1)?.jobId ?? 0, PAGE);
    }
  }

  /** As in Jenkins, a tick adds no build while an earlier tick's build has yet to start, unless that build is held. */
  private async fire(term: Term, firings: TriggerFiring[]): Promise<void> {
    const config = await this.schedulingConfig.current();
    await term.transaction(async (tx) => {
      const waiting = await this.queries.jobsWithWaitingTick(
        tx,
        firings.map(({ jobId }) => jobId),
      );
      const wanted = firings.filter(({ jobId }) => !waiting.has(jobId));
      for (const { build } of (await this.submitter.submit(tx, config, wanted)).filter(isAccepted))
        await this.triggerIndex.setTimerBuild(tx, build.jobId, build.id);
    });
  }
}
