import { setImmediate as nextTurn } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import { AlertSettings } from '../alerts/alert-settings';
import type { Finding, Words } from '../alerts/condition';
import { Conditions } from '../alerts/conditions';
import { countedUpTo, oneLine, quoted, span } from '../alerts/words';
import { EventCenter } from '../events/event-center';
import { Fleet } from '../fleet/fleet';
import { Clock } from '../platform/clock';
import { Database } from '../platform/database';
import { groupBy } from '../platform/group-by';
import { Recent } from '../platform/recent';
import { type LaneRow, Lanes } from '../queue/lanes';
import { Rulebook } from '../queue/rulebook';
import { explainMisfit } from './explain';
import { Scene } from './scene';

/** What fits a lane seldom changes, and working it out takes a pass over the fleet. */
const VERDICT_MS = 30_000;
const MOST_COUNTED = 1000;

type Unfit = LaneRow & { cause: string };

/** A job with builds that no registered controller could run, even if all were up and idle. */
@Injectable()
export class NoFitAlerts {
  private readonly causes = new Recent<string, string | null>(VERDICT_MS, 100_000);

  constructor(
    conditions: Conditions,
    events: EventCenter,
    private readonly database: Database,
    private readonly fleet: Fleet,
    private readonly lanes: Lanes,
    private readonly rulebook: Rulebook,
    private readonly settings: AlertSettings,
    private readonly clock: Clock,
  ) {
    conditions.watch({
      kind: 'build.no_fit',
      everyMs: 2000,
      find: (open) => this.find(open),
      allClear: ({ name }) => ({
        title: `Job ${quoted(name)} no longer waits for a controller that fits`,
        detail: 'One fits now, or the builds have left the queue, or the job was disabled.',
      }),
    });
    events.on('controller.registered', () => this.causes.clear());
  }

  private async find(open: ReadonlySet<string>): Promise<Finding[]> {
    // Grouping by the whole key of the index lets the server skip from lane to lane.
    const heads = await this.database.rows<LaneRow>(
      `SELECT b.id, b.lane, b.jobId, j.name AS job, b.versionId, b.requires, b.createdAt, b.tenant, b.priority,
         b.groupKey, b.groupName, 0 AS jobDisabled
       FROM (SELECT MIN(id) AS id FROM builds FORCE INDEX (lanes) WHERE status = 'queued' GROUP BY status, lane, hot) heads
       STRAIGHT_JOIN builds b ON b.id = heads.id STRAIGHT_JOIN jobs j ON j.id = b.jobId
       WHERE NOT j.disabled AND j.deletedAt IS NULL AND (b.createdAt <= ? OR b.jobId IN (?)) ORDER BY b.id`,
      [this.clock.in(-this.settings.env.JSCHED_ALERT_NO_FIT_AFTER_MS), [0, ...[...open].map(Number)]],
    );
    const unfit: Unfit[] = [];
    for (const head of heads) {
      const cause = await this.causes.get(head.lane, () => this.lastingCause(head));
      if (cause) unfit.push({ ...head, cause });
    }
    return [...groupBy(unfit, ({ jobId }) => jobId)].flatMap(([jobId, [first, ...rest]]) =>
      first ? [{ subject: String(jobId), name: first.job, describe: () => this.describe(first, rest) }] : [],
    );
  }

  private async lastingCause(head: LaneRow): Promise<string | null> {
    // Thousands of lanes in a row would hold up dispatch.
    await nextTurn();
    const scene = new Scene(this.clock.now().getTime(), await this.rulebook.current(), await this.fleet.all());
    const demand = scene.demandOf(await this.lanes.of(head), { meanMs: null, workspaces: [] });
    return explainMisfit(demand, scene)?.message ?? null;
  }

  private async describe({ id, job, lane, cause, createdAt }: Unfit, others: Unfit[]): Promise<Words> {
    const [waiting] = await this.database.rows<{ count: number }>(
      `SELECT COUNT(*) AS count
       FROM (SELECT 1 FROM builds FORCE INDEX (lanes) WHERE status = 'queued' AND lane IN (?) LIMIT ?) waiting`,
      [[lane, ...others.map((other) => other.lane)], MOST_COUNTED + 1],
    );
    const builds = countedUpTo(Number(waiting?.count), MOST_COUNTED, 'build');
    return {
      title: `No controller fits job ${quoted(job)}`,
      detail: `Build ${id} has waited ${span(this.clock.msSince(createdAt))}, as ${oneLine(cause, 400)}. The queue keeps ${builds} of the job until a controller fits or waitTimeout passes. Other builds are not held up.`,
      action:
        "Register a controller that has what is missing, or add it to one's capabilities. If the requirement is wrong, correct it, cancel the builds and submit them again.",
    };
  }
}
