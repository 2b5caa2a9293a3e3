import { Injectable } from '@nestjs/common';
import { Interval } from '@nestjs/schedule';
import { type CronLine, parseCron } from '../jenkins/cron';
import { Minute, MINUTE_MS } from '../jenkins/cron-ticks';
import { Background } from '../platform/background';
import { Clock } from '../platform/clock';
import { Database } from '../platform/database';
import { Leadership } from '../platform/leadership';
import { digest } from '../platform/secrets';
import type { Term } from '../platform/term';
import { IS_HELD } from '../queue/lane';
import { Rulebook } from '../queue/rulebook';
import { BATCH, type Firing, isAccepted, Launcher } from './launcher';
import { zoneOfJob } from './time-zones';

/** An older tick that was missed stays so: a nightly deployment must not begin at noon. */
const MAKE_UP_MINUTES = 60;
/**
 * A controller checks its own timers in the first second of a minute. A Jenkinsfile that we had started by then would have
 * armed this very tick there, and it would be built twice (seen on Jenkins 2.568.2).
 */
const LATE_MS = 5000;

interface Timer {
  jobId: number;
  name: string;
  specs: string;
  digest: string;
  zone: string;
  /** Since when it has been as it is, and on. */
  since: Date;
}

/** What a leader remembers. */
interface Watch {
  term: Term;
  doneUntil?: number;
  /** By the timer's digest. */
  parsed: Map<string, CronLine[]>;
}

/** Fires the jobs' timers, on the database's clock. */
@Injectable()
export class Timers {
  private readonly nudge: () => void;

  constructor(
    leadership: Leadership,
    background: Background,
    private readonly database: Database,
    private readonly launcher: Launcher,
    private readonly rulebook: Rulebook,
    private readonly clock: Clock,
  ) {
    const current = leadership.perTerm((term): Watch => ({ term, parsed: new Map() }));
    this.nudge = background.loop('firing timers', async () => {
      const watch = current();
      if (watch?.term.active) await this.runOnce(watch);
    });
  }

  @Interval(500)
  sweep(): void {
    this.nudge();
  }

  /** A tick's build has a key of its own, so a minute that a leader left half done is simply done again. */
  private async runOnce(watch: Watch): Promise<void> {
    const minute = Math.floor((this.clock.now().getTime() - LATE_MS) / MINUTE_MS) * MINUTE_MS;
    if (watch.doneUntil === minute) return;
    const [progress] = await this.database.rows<{ doneUntil: Date | null }>('SELECT doneUntil FROM timer_progress');
    const behind = (minute - (progress?.doneUntil?.getTime() ?? 0)) / MINUTE_MS;
    // A clock that was set back leaves the progress ahead of it.
    const count = behind < 0 ? 1 : Math.min(behind, MAKE_UP_MINUTES);
    const minutes = Array.from({ length: count }, (_, index) => new Minute(minute - index * MINUTE_MS));
    const firings = await this.due(watch, minutes);
    for (let from = 0; from < firings.length; from += BATCH)
      await this.fire(watch.term, firings.slice(from, from + BATCH));
    await watch.term.transaction((tx) => tx.execute('UPDATE timer_progress SET doneUntil = ?', [new Date(minute)]));
    watch.doneUntil = minute;
  }

  /** The latest tick of each timer among the minutes, which come newest first. */
  private async due(watch: Watch, minutes: Minute[]): Promise<Firing[]> {
    const timers = await this.database.rows<Timer>(
      `SELECT t.jobId, j.name, t.specs, t.digest, ${zoneOfJob('t.jobId')} AS zone,
         GREATEST(t.since, j.triggersSince) AS since
       FROM job_timers t STRAIGHT_JOIN jobs j ON j.id = t.jobId
       WHERE j.triggersSince IS NOT NULL AND NOT j.disabled ORDER BY t.jobId`,
    );
    const known = watch.parsed;
    watch.parsed = new Map();
    return timers.flatMap(({ jobId, name, specs, digest: key, zone, since }) => {
      const lines = known.get(key) ?? (JSON.parse(specs) as string[]).flatMap((spec) => parseCron(spec, name));
      watch.parsed.set(key, lines);
      const tick = minutes.find((minute) => minute.at >= since.getTime() && minute.isTickOf(lines, zone));
      if (!tick) return [];
      const at = new Date(tick.at);
      return { jobId, key: digest('timer', jobId, tick.at), cause: { tick: at.toISOString() }, at, originAt: at };
    });
  }

  /** As in Jenkins, a tick adds nothing while the build of an earlier one has yet to start, unless that one is held. */
  private async fire(term: Term, firings: Firing[]): Promise<void> {
    const rules = await this.rulebook.current();
    await term.transaction(async (tx) => {
      const waiting = await tx.rows<{ jobId: number }>(
        `SELECT t.jobId FROM job_timers t STRAIGHT_JOIN builds b ON b.id = t.buildId
         WHERE t.jobId IN (?) AND b.status = 'queued' AND b.startedAt IS NULL AND NOT (${IS_HELD})`,
        [firings.map(({ jobId }) => jobId)],
      );
      const wanted = firings.filter(({ jobId }) => !waiting.some((timer) => timer.jobId === jobId));
      for (const { build } of (await this.launcher.launch(tx, rules, wanted)).filter(isAccepted))
        await tx.update('job_timers', { buildId: build.id }, 'jobId = ?', [build.jobId]);
    });
  }
}
