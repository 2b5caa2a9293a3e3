import { setImmediate as nextTurn } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import type { AlertFinding, AlertText } from '../../callbacks/alerts/alert-condition';
import { AlertEvaluator } from '../../callbacks/alerts/alert-evaluator';
import { AlertSettings } from '../../callbacks/alerts/alert-settings';
import { EventCenter } from '../../events/event-center';
import { FleetService } from '../../fleet/controllers/fleet.service';
import { Clock } from '../../platform/database/clock';
import { Database } from '../../platform/database/database';
import { countedUpTo, durationText, oneLine, quoted } from '../../platform/text/words';
import { groupBy } from '../../platform/util/group-by';
import type { Lane } from '../../queue/lane';
import { LaneHeadCache } from '../../queue/lane-head-cache';
import { SchedulingConfigService } from '../../queue/scheduling-config.service';
import { FleetSnapshot } from '../snapshot/fleet-snapshot';
import { explainNoFit } from './explain-wait';

/** What fits a lane seldom changes, and working it out takes a pass over the fleet. */
const VERDICT_MS = 30_000;
/** A look at every lane is kept this long for each, so that it takes the same share of the time however many wait. */
const KEPT_MS_PER_LANE = 10;
const MOST_COUNTED = 1000;

type Unfit = Lane & { cause: string };

async function lastingCause(lane: Lane, snapshot: FleetSnapshot): Promise<string | null> {
  // Thousands of lanes in a row would hold up dispatch.
  await nextTurn();
  return explainNoFit(snapshot.requestFor(lane, { meanMs: null, workspaces: [] }), snapshot)?.message ?? null;
}

/** A job with builds that no registered controller could run, even if all were up and idle. */
@Injectable()
export class NoFitAlerts {
  /** By a lane's needs, which are its own for as long as it waits. */
  private verdicts = new WeakMap<Lane['needs'], { cause: string | null; until: number }>();
  private kept = { findings: [] as AlertFinding[], at: 0, until: 0 };

  constructor(
    alertEvaluator: AlertEvaluator,
    events: EventCenter,
    private readonly database: Database,
    private readonly fleet: FleetService,
    private readonly headCache: LaneHeadCache,
    private readonly schedulingConfigService: SchedulingConfigService,
    private readonly settings: AlertSettings,
    private readonly clock: Clock,
  ) {
    alertEvaluator.register({
      kind: 'build.no_fit',
      everyMs: 2000,
      find: (open) => this.find(open),
      allClear: ({ name }) => ({
        title: `Job ${quoted(name)} no longer waits for a controller that fits`,
        detail: 'One fits now, or the builds have left the queue, or the job was disabled.',
      }),
    });
    for (const name of ['controller.registered', 'pool.changed'] as const)
      events.on(name, () => {
        this.verdicts = new WeakMap();
        if (this.kept.findings.length > 0) this.kept.until = 0;
      });
  }

  private async find(open: ReadonlySet<string>): Promise<AlertFinding[] | null> {
    const { inSyncSince: trustedSince } = this.headCache;
    // A new leader that has yet to read the lanes knows of no change.
    if (trustedSince === null) return null;
    if (trustedSince < this.kept.at && performance.now() < this.kept.until) return this.kept.findings;
    const at = performance.now();
    const since = this.clock.in(-this.settings.env.JSCHED_ALERT_NO_FIT_AFTER_MS).getTime();
    const lanes = [...this.headCache.all()]
      .filter(({ job, head }) => !job.disabled && (head.since <= since || open.has(String(job.id))))
      .sort((a, b) => a.head.id - b.head.id);
    const snapshot = new FleetSnapshot(
      this.clock.now().getTime(),
      await this.schedulingConfigService.current(),
      await this.fleet.all(),
    );
    snapshot.withProspects(await this.fleet.nursery.potentialControllers());
    const unfit: Unfit[] = [];
    for (const lane of lanes) {
      const cause = await this.causeOf(lane, snapshot);
      if (cause) unfit.push({ ...lane, cause });
    }
    const findings = [...groupBy(unfit, ({ job }) => job.id)].flatMap(([jobId, [first, ...rest]]) =>
      first ? [{ subject: String(jobId), name: first.job.name, describe: () => this.describe(first, rest) }] : [],
    );
    this.kept = { findings, at, until: performance.now() + lanes.length * KEPT_MS_PER_LANE };
    return findings;
  }

  private async causeOf(lane: Lane, snapshot: FleetSnapshot): Promise<string | null> {
    const { verdicts } = this;
    const known = verdicts.get(lane.needs);
    if (known && performance.now() < known.until) return known.cause;
    const cause = await lastingCause(lane, snapshot);
    verdicts.set(lane.needs, { cause, until: performance.now() + VERDICT_MS });
    return cause;
  }

  private async describe({ key, job, head, cause }: Unfit, others: Unfit[]): Promise<AlertText> {
    const [waiting] = await this.database.rows<{ count: number }>(
      `SELECT COUNT(*) AS count
       FROM (SELECT 1 FROM builds FORCE INDEX (lanes) WHERE status = 'queued' AND lane IN (?) LIMIT ?) waiting`,
      [[key, ...others.map((other) => other.key)], MOST_COUNTED + 1],
    );
    const builds = countedUpTo(Number(waiting?.count), MOST_COUNTED, 'build');
    return {
      title: `No controller fits job ${quoted(job.name)}`,
      detail: `Build ${head.id} has waited ${durationText(this.clock.now().getTime() - head.since)}, as ${oneLine(cause, 600)}. The queue keeps ${builds} of the job until a controller fits or waitTimeout passes. Other builds are not held up.`,
      action:
        "Register a controller that has what is missing, or add it to one's capabilities. If the requirement is wrong, correct it, cancel the builds and submit them again.",
    };
  }
}
