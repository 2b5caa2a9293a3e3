import { setImmediate as nextTurn } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import type { AlertFinding, AlertText } from '../../callbacks/alerts/alert-condition';
import { AlertEvaluator } from '../../callbacks/alerts/alert-evaluator';
import { AlertSettings } from '../../callbacks/alerts/alert-settings';
import { EventCenter } from '../../events/event-center';
import { ControllerProvisioner } from '../../fleet/controllers/controller-provisioner';
import { FleetService } from '../../fleet/controllers/fleet.service';
import { Clock } from '../../platform/database/clock';
import { countedUpTo, durationText, oneLine, quoted } from '../../platform/text/words';
import { groupBy } from '../../platform/util/group-by';
import type { Lane } from '../../queue/lane';
import { LaneHeadCache } from '../../queue/lane-head-cache';
import { LanesQueries } from '../../queue/lanes.queries';
import { SchedulingConfigService } from '../../queue/scheduling-config.service';
import { FleetSnapshot } from '../snapshot/fleet-snapshot';
import { explainNoFit } from './explain-wait';

/** Whether any controller fits a lane seldom changes, and working it out takes a pass over the fleet. */
const CAUSE_CACHE_MS = 30_000;
/**
 * A check's result is reused for this long per lane, so that checking takes the same share of the time however many
 * wait.
 */
const RESULT_CACHE_MS_PER_LANE = 10;
const MOST_COUNTED = 1000;

type UnfitLane = Lane & { cause: string };

async function noFitCauseOf(lane: Lane, snapshot: FleetSnapshot): Promise<string | null> {
  // Thousands of lanes in a row would hold up dispatch.
  await nextTurn();
  return explainNoFit(snapshot.requestFor(lane, { meanMs: null, workspaces: [] }), snapshot)?.message ?? null;
}

/** Alerts on a job whose builds no registered controller could run, even if all were up and idle. */
@Injectable()
export class NoFitAlerts {
  /** Keyed by a lane's `needs`, which stay the same object for as long as the lane exists. */
  private causes = new WeakMap<Lane['needs'], { cause: string | null; until: number }>();
  private lastResult = { findings: [] as AlertFinding[], at: 0, until: 0 };

  constructor(
    alertEvaluator: AlertEvaluator,
    events: EventCenter,
    private readonly lanes: LanesQueries,
    private readonly fleet: FleetService,
    private readonly provisioner: ControllerProvisioner,
    private readonly headCache: LaneHeadCache,
    private readonly schedulingConfig: SchedulingConfigService,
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
        this.causes = new WeakMap();
        if (this.lastResult.findings.length > 0) this.lastResult.until = 0;
      });
  }

  private async find(open: ReadonlySet<string>): Promise<AlertFinding[] | null> {
    const { inSyncSince } = this.headCache;
    // A new leader that has yet to read the lanes leaves the alerts as they are.
    if (inSyncSince === null) return null;
    if (inSyncSince < this.lastResult.at && performance.now() < this.lastResult.until) return this.lastResult.findings;
    const at = performance.now();
    const since = this.clock.in(-this.settings.env.JSCHED_ALERT_NO_FIT_AFTER_MS).getTime();
    const lanes = [...this.headCache.all()]
      .filter(({ job, head }) => !job.disabled && (head.since <= since || open.has(String(job.id))))
      .sort((a, b) => a.head.id - b.head.id);
    const snapshot = new FleetSnapshot(
      this.clock.now().getTime(),
      await this.schedulingConfig.current(),
      await this.fleet.all(),
    );
    snapshot.withPotentialControllers(await this.provisioner.potentialControllers());
    const unfit: UnfitLane[] = [];
    for (const lane of lanes) {
      const cause = await this.causeOf(lane, snapshot);
      if (cause) unfit.push({ ...lane, cause });
    }
    const findings = [...groupBy(unfit, ({ job }) => job.id)].flatMap(([jobId, [first, ...rest]]) =>
      first ? [{ subject: String(jobId), name: first.job.name, describe: () => this.describe(first, rest) }] : [],
    );
    this.lastResult = { findings, at, until: performance.now() + lanes.length * RESULT_CACHE_MS_PER_LANE };
    return findings;
  }

  private async causeOf(lane: Lane, snapshot: FleetSnapshot): Promise<string | null> {
    const { causes } = this;
    const known = causes.get(lane.needs);
    if (known && performance.now() < known.until) return known.cause;
    const cause = await noFitCauseOf(lane, snapshot);
    causes.set(lane.needs, { cause, until: performance.now() + CAUSE_CACHE_MS });
    return cause;
  }

  private async describe({ key, job, head, cause }: UnfitLane, others: UnfitLane[]): Promise<AlertText> {
    const waiting = await this.lanes.countUpTo([key, ...others.map((other) => other.key)], MOST_COUNTED + 1);
    const builds = countedUpTo(waiting, MOST_COUNTED, 'build');
    return {
      title: `No controller fits job ${quoted(job.name)}`,
      detail: `Build ${head.id} has waited ${durationText(this.clock.now().getTime() - head.since)}, as ${oneLine(cause, 600)}. The queue keeps ${builds} of the job until a controller fits or waitTimeout passes. Other builds are not held up.`,
      action:
        "Register a controller that has what is missing, or add it to one's capabilities. If the requirement is wrong, correct it, cancel the builds and submit them again.",
    };
  }
}
