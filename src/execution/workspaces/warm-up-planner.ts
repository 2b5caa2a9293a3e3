import { Injectable } from '@nestjs/common';
import type { Attempt } from '../../builds/lifecycle/attempt.entity';
import { JobStatsService } from '../../builds/job-stats/job-stats.service';
import { type Controller, servesTenant, whyTenantIsNotServed } from '../../fleet/controllers/controller.entity';
import { JobVersionsService } from '../../jobs/versions/job-versions.service';
import { Job } from '../../jobs/job.entity';
import { Clock } from '../../platform/database/clock';
import { Database } from '../../platform/database/database';
import type { Term } from '../../platform/leadership/term';
import { LaneReader } from '../../queue/lane-reader';
import { Forecaster } from '../../scheduler/explain/forecaster';
import type { FleetSnapshot } from '../../scheduler/snapshot/fleet-snapshot';
import { isUsable } from '../../scheduler/rules/is-usable';
import { homeTargetOf, isWarm } from '../../scheduler/rules/workspace-affinity';
import { jobXmlThreads } from '../../jenkins/job-xml/job-xml-threads';
import type { WarmUp } from './warm-up';

const PAGE = 50;

interface Request {
  id: number;
  jobId: number;
  count: number | null;
}

/** Chooses the controllers on which a job is warmed up. */
@Injectable()
export class WarmUpPlanner {
  private afterId = 0;

  constructor(
    private readonly database: Database,
    private readonly versions: JobVersionsService,
    private readonly records: JobStatsService,
    private readonly laneReader: LaneReader,
    private readonly forecaster: Forecaster,
    private readonly clock: Clock,
  ) {}

  /** Goes through a page of requests. One for which no controller is usable stays. Returns whether any was met. */
  async plan(term: Term): Promise<boolean> {
    const requests = await this.database.rows<Request>(
      `SELECT * FROM warm_up_requests WHERE id > ? ORDER BY id LIMIT ${PAGE}`,
      [this.afterId],
    );
    this.afterId = requests[PAGE - 1]?.id ?? 0;
    if (requests.length === 0) return false;
    const scene = await this.forecaster.snapshot();
    const plans: { request: Request; chosen: number[] }[] = [];
    let load: Map<number, number> | undefined;
    for (const request of requests) {
      const chosen = await this.choose(request, scene, async () => (load ??= await this.load()));
      if (chosen) plans.push({ request, chosen });
    }
    if (plans.length === 0) return false;
    await term.transaction(async (tx) => {
      await tx.execute('DELETE FROM warm_up_requests WHERE id IN (?)', [plans.map(({ request }) => request.id)]);
      await tx.execute("DELETE FROM warm_ups WHERE jobId IN (?) AND status <> 'running'", [
        plans.map(({ request }) => request.jobId),
      ]);
      for (const { request, chosen } of plans.filter((plan) => plan.chosen.length > 0)) {
        await tx.execute(
          `INSERT IGNORE INTO warm_ups (jobId, controllerId, status, changedAt)
           SELECT ?, id, 'waiting', ? FROM controllers WHERE id IN (?)`,
          [request.jobId, this.clock.now(), chosen],
        );
      }
    });
    return true;
  }

  /** Why a waiting warm-up is no longer wanted. */
  objectionTo(job: Job, controller: Controller, open: Attempt[]): string | null {
    if (job.deletedAt || job.disabled) return 'the job was disabled or deleted';
    if (!servesTenant(controller, job.tenant)) return `the controller ${whyTenantIsNotServed(controller)}`;
    return open.some(({ jobId }) => jobId === job.id) ? 'a build of the job fetches its code there' : null;
  }

  async skip(term: Term, { id }: WarmUp, reason: string): Promise<void> {
    const changes = { status: 'skipped', reason, changedAt: this.clock.now() };
    await term.transaction((tx) => tx.update('warm_ups', changes, 'id = ?', [id]));
  }

  /** Those that have the workspace come first, and then those with the fewest workspaces for their size. */
  private async choose(
    { jobId, count }: Request,
    scene: FleetSnapshot,
    readLoad: () => Promise<Map<number, number>>,
  ): Promise<number[] | null> {
    const job = await this.database.manager.findOneByOrFail(Job, { id: jobId });
    const { warmUp, affinity } = scene.config.policyOf(job.tenant, await this.versions.get(job.versionId));
    if ((count ?? warmUp) === 0 || job.deletedAt || job.disabled) return [];
    const demand = scene.requestFor(
      await this.laneReader.laneOfNextBuild(job, 0, new Date(scene.now)),
      await this.records.get(jobId),
    );
    const usable = scene.targets.filter((seat) => isUsable(seat, demand, scene));
    if (usable.length === 0) return null;
    const xml = await this.versions.configXml(job.versionId);
    if ('lacks' in (await jobXmlThreads.run(job.tenant, 'warmUpXml', xml, job.name))) return [];
    const load = await readLoad();
    const loadOf = ({ id, executors }: Controller) => (load.get(id) ?? 0) / executors;
    const home = homeTargetOf(demand, scene);
    const chosen = usable
      .sort(
        (a, b) =>
          Number(b === home) - Number(a === home) ||
          Number(isWarm(b, demand)) - Number(isWarm(a, demand)) ||
          loadOf(a.controller) - loadOf(b.controller),
      )
      .slice(0, affinity === 'stick' ? 1 : (count ?? warmUp))
      .map(({ controller }) => controller.id);
    for (const id of chosen) load.set(id, (load.get(id) ?? 0) + 1);
    return chosen;
  }

  /** The workspaces that each controller has or is about to get. */
  private async load(): Promise<Map<number, number>> {
    const rows = await this.database.rows<{ controllerId: number; count: number }>(
      `SELECT controllerId, COUNT(*) AS count FROM (
         SELECT controllerId, jobId FROM workspaces
         UNION SELECT controllerId, jobId FROM warm_ups WHERE status IN ('waiting', 'running')) both_kinds
       GROUP BY controllerId`,
    );
    return new Map(rows.map(({ controllerId, count }) => [controllerId, Number(count)]));
  }
}
