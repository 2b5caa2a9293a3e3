import { setImmediate as breathe } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import { parseCron } from '../../jenkins/syntax/cron';
import { CronMinute, MINUTE_MS } from '../../jenkins/syntax/cron-ticks';
import { noteProblem } from '../../jobs/trigger-index/trigger-index';
import { digest } from '../../platform/crypto/digest';
import { Clock } from '../../platform/database/clock';
import { Database } from '../../platform/database/database';
import { Leadership } from '../../platform/leadership/leadership';
import type { Term } from '../../platform/leadership/term';
import type { Loop } from '../../platform/loops/loop';
import { Loops } from '../../platform/loops/loops';
import type { RetryItem } from '../../platform/loops/retries';
import { BUILD_IS_HELD } from '../../queue/lane-key';
import { SchedulingConfigService } from '../../queue/scheduling-config.service';
import { zoneOfJob } from './time-zones.service';
import { FIRINGS_PER_TRANSACTION, isAccepted, type TriggerFiring, TriggerSubmitter } from './trigger-submitter';

/** An older tick that was missed stays so: a nightly deployment must not begin at noon. */
const MAKE_UP_MINUTES = 60;
/**
 * A controller checks its own timers in the first second of a minute. A Jenkinsfile that we had started by then would have
 * armed this very tick there, and it would be built twice (seen on Jenkins 2.568.2).
 */
const LATE_MS = 5000;
const PAGE = 200;
/** Timers are judged for this long before other work gets its turn. */
const SLICE_MS = 10;

interface Timer {
  jobId: number;
  name: string;
  specs: string;
  zone: string;
  /** Since when it has been as it is, and on. */
  since: Date;
}

/** What a leader remembers. */
interface Watch {
  term: Term;
  /** The last minute whose ticks have been worked out, and the last that is stored as done. */
  readUntil?: number;
  doneUntil?: number;
  /** The ticks that have yet to be fired, by job. */
  owed: Map<number, TriggerFiring>;
}

/** Fires the jobs' timers, on the database's clock. */
@Injectable()
export class TimerTrigger {
  private readonly loop: Loop;

  constructor(
    leadership: Leadership,
    loops: Loops,
    private readonly database: Database,
    private readonly triggerSubmitter: TriggerSubmitter,
    private readonly schedulingConfigService: SchedulingConfigService,
    private readonly clock: Clock,
  ) {
    const current = leadership.perTerm((term): Watch => ({ term, owed: new Map() }));
    this.loop = loops.onLeader({ name: 'firing timers', item: 'the job with id', everyMs: 500 }, async () => {
      const watch = current();
      if (watch) await this.runOnce(watch);
    });
  }

  /** A tick's build has a key of its own, so a minute that a leader left half done is simply done again. */
  private async runOnce(watch: Watch): Promise<void> {
    const minute = Math.floor((this.clock.now().getTime() - LATE_MS) / MINUTE_MS) * MINUTE_MS;
    const { term, owed } = watch;
    if (watch.readUntil !== minute) {
      for (const firing of await this.due(await this.minutesUpTo(minute, watch))) owed.set(firing.jobId, firing);
      watch.readUntil = minute;
    }
    const firings = [...owed.values()];
    for (let from = 0; from < firings.length; from += FIRINGS_PER_TRANSACTION) {
      await this.loop.batch(
        firings.slice(from, from + FIRINGS_PER_TRANSACTION),
        (firing) => this.itemOf(watch, firing),
        async (some) => {
          await this.fire(term, some);
          for (const { jobId } of some) owed.delete(jobId);
        },
      );
    }
    if (owed.size > 0 || watch.doneUntil === minute) return;
    await term.transaction((tx) => tx.execute('UPDATE timer_progress SET doneUntil = ?', [new Date(minute)]));
    watch.doneUntil = minute;
  }

  private async minutesUpTo(minute: number, { readUntil }: Watch): Promise<CronMinute[]> {
    const [progress] = await this.database.rows<{ doneUntil: Date | null }>('SELECT doneUntil FROM timer_progress');
    const behind = (minute - (readUntil ?? progress?.doneUntil?.getTime() ?? 0)) / MINUTE_MS;
    // A clock that was set back leaves the progress ahead of it.
    const count = behind < 0 ? 1 : Math.min(behind, MAKE_UP_MINUTES);
    return Array.from({ length: count }, (_, index) => new CronMinute(minute - index * MINUTE_MS));
  }

  private itemOf({ term, owed }: Watch, { jobId, at }: TriggerFiring): RetryItem {
    const giveUp = async (cause: string) => {
      const message = `No build was made for the tick at ${at.toISOString()}: ${cause}`;
      await term.transaction((tx) => noteProblem(tx, jobId, 'refused', { message, at: this.clock.now() }));
      owed.delete(jobId);
    };
    return { id: jobId, giveUp };
  }

  /** The latest tick of each timer among the minutes, which come newest first. */
  private async due(minutes: CronMinute[]): Promise<TriggerFiring[]> {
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
      if (performance.now() - sliceFrom > SLICE_MS) sliceFrom = await breathe().then(() => performance.now());
    }
    return firings;
  }

  private async *timers(): AsyncGenerator<Timer> {
    for (let page: Timer[] | undefined; !page || page.length === PAGE; yield* page) {
      page = await this.database.rows<Timer>(
        `SELECT t.jobId, j.name, t.specs, ${zoneOfJob('t.jobId')} AS zone, GREATEST(t.since, j.triggersSince) AS since
         FROM job_timers t STRAIGHT_JOIN jobs j ON j.id = t.jobId
         WHERE t.jobId > ? AND j.triggersSince IS NOT NULL AND NOT j.disabled ORDER BY t.jobId LIMIT ${PAGE}`,
        [page?.at(-1)?.jobId ?? 0],
      );
    }
  }

  /** As in Jenkins, a tick adds nothing while the build of an earlier one has yet to start, unless that one is held. */
  private async fire(term: Term, firings: TriggerFiring[]): Promise<void> {
    const config = await this.schedulingConfigService.current();
    await term.transaction(async (tx) => {
      const waiting = await tx.rows<{ jobId: number }>(
        `SELECT t.jobId FROM job_timers t STRAIGHT_JOIN builds b ON b.id = t.buildId
         WHERE t.jobId IN (?) AND b.status = 'queued' AND b.startedAt IS NULL AND NOT (${BUILD_IS_HELD})`,
        [firings.map(({ jobId }) => jobId)],
      );
      const wanted = firings.filter(({ jobId }) => !waiting.some((timer) => timer.jobId === jobId));
      for (const { build } of (await this.triggerSubmitter.submit(tx, config, wanted)).filter(isAccepted))
        await tx.update('job_timers', { buildId: build.id }, 'jobId = ?', [build.jobId]);
    });
  }
}
