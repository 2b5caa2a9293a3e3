import { Injectable } from '@nestjs/common';
import { JobStatsService } from '../../builds/job-stats/job-stats.service';
import type { Attempt } from '../../builds/lifecycle/attempt.entity';
import { type Controller, servesTenant, whyTenantIsNotServed } from '../../fleet/controllers/controller.entity';
import { jobXmlThreads } from '../../jenkins/job-xml/job-xml-threads';
import type { Job } from '../../jobs/job.entity';
import { JobsRepository } from '../../jobs/jobs.repository';
import { JobVersionsService } from '../../jobs/versions/job-versions.service';
import type { WarmUpRequest } from '../../jobs/warm-up-request.entity';
import { WarmUpRequestsRepository } from '../../jobs/warm-up-requests.repository';
import { Clock } from '../../platform/database/clock';
import type { Term } from '../../platform/leadership/term';
import { LaneReader } from '../../queue/lane-reader';
import { isUsable } from '../../scheduler/rules/is-usable';
import { homeTargetOf, isWarm } from '../../scheduler/rules/workspace-affinity';
import type { FleetSnapshot } from '../../scheduler/snapshot/fleet-snapshot';
import { FleetSnapshotReader } from '../../scheduler/snapshot/fleet-snapshot-reader';
import type { WarmUp } from './warm-up.entity';
import { WarmUpsRepository } from './warm-ups.repository';
import { WorkspacesQueries } from './workspaces.queries';

const PAGE_SIZE = 50;

/** Chooses the controllers on which a job is warmed up. */
@Injectable()
export class WarmUpPlanner {
  private afterId = 0;

  constructor(
    private readonly requests: WarmUpRequestsRepository,
    private readonly jobs: JobsRepository,
    private readonly warmUps: WarmUpsRepository,
    private readonly queries: WorkspacesQueries,
    private readonly versions: JobVersionsService,
    private readonly jobStats: JobStatsService,
    private readonly lanes: LaneReader,
    private readonly snapshots: FleetSnapshotReader,
    private readonly clock: Clock,
  ) {}

  /** Turns a page of requests into waiting warm-ups. A request for which no controller is usable stays. Returns whether any was met. */
  async plan(term: Term): Promise<boolean> {
    const requests = await this.requests.pageAfter(this.afterId, PAGE_SIZE);
    this.afterId = requests[PAGE_SIZE - 1]?.id ?? 0;
    if (requests.length === 0) return false;
    const snapshot = await this.snapshots.read();
    const plans: { request: WarmUpRequest; chosen: number[] }[] = [];
    let counts: Map<number, number> | undefined;
    for (const request of requests) {
      const chosen = await this.choose(
        request,
        snapshot,
        async () => (counts ??= await this.queries.workspaceCounts()),
      );
      if (chosen) plans.push({ request, chosen });
    }
    if (plans.length === 0) return false;
    await term.transaction(async (tx) => {
      await this.requests.delete(
        tx,
        plans.map(({ request }) => request.id),
      );
      await this.warmUps.deleteUnlessRunning(
        tx,
        plans.map(({ request }) => request.jobId),
      );
      for (const { request, chosen } of plans)
        if (chosen.length > 0) await this.warmUps.addWaiting(tx, request.jobId, chosen, this.clock.now());
    });
    return true;
  }

  /** Why a waiting warm-up is no longer wanted, or null if it still is. */
  whyUnwanted(job: Job, controller: Controller, open: Attempt[]): string | null {
    if (job.deletedAt || job.disabled) return 'the job was disabled or deleted';
    if (!servesTenant(controller, job.tenant)) return `the controller ${whyTenantIsNotServed(controller)}`;
    return open.some(({ jobId }) => jobId === job.id) ? 'a build of the job fetches its code there' : null;
  }

  async skip(term: Term, { id }: WarmUp, reason: string): Promise<void> {
    const changes = { status: 'skipped', reason, changedAt: this.clock.now() } as const;
    await term.transaction((tx) => this.warmUps.update(tx, id, changes));
  }

  /**
   * The ids of the controllers to warm up, or null if none is usable now. Controllers that have the job's workspace come first,
   * and then those with the fewest workspaces for their size.
   */
  private async choose(
    { jobId, count }: WarmUpRequest,
    snapshot: FleetSnapshot,
    readCounts: () => Promise<Map<number, number>>,
  ): Promise<number[] | null> {
    const job = await this.jobs.getById(jobId);
    const { warmUp, affinity } = snapshot.config.policyOf(job.tenant, await this.versions.get(job.versionId));
    if ((count ?? warmUp) === 0 || job.deletedAt || job.disabled) return [];
    const placement = snapshot.requestFor(
      await this.lanes.laneOfNextBuild(job, 0, new Date(snapshot.now)),
      await this.jobStats.get(jobId),
    );
    const usable = snapshot.targets.filter((target) => isUsable(target, placement, snapshot));
    if (usable.length === 0) return null;
    const xml = await this.versions.configXml(job.versionId);
    if ('lacks' in (await jobXmlThreads.run(job.tenant, 'warmUpXml', xml, job.name))) return [];
    const counts = await readCounts();
    const workspacesPerSlot = ({ id, executors }: Controller) => (counts.get(id) ?? 0) / executors;
    const home = homeTargetOf(placement, snapshot);
    const chosen = usable
      .sort(
        (a, b) =>
          Number(b === home) - Number(a === home) ||
          Number(isWarm(b, placement)) - Number(isWarm(a, placement)) ||
          workspacesPerSlot(a.controller) - workspacesPerSlot(b.controller),
      )
      .slice(0, affinity === 'stick' ? 1 : (count ?? warmUp))
      .map(({ controller }) => controller.id);
    for (const id of chosen) counts.set(id, (counts.get(id) ?? 0) + 1);
    return chosen;
  }
}
