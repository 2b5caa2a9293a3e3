import { Injectable } from '@nestjs/common';
import { JobStatsService } from '../../builds/job-stats/job-stats.service';
import { waitsForOtherJobs } from '../../jobs/versions/order-of-version';
import { LaneHeadCache } from '../../queue/lane-head-cache';
import { LaneReader } from '../../queue/lane-reader';
import { RelatedJobsReader } from '../../scheduler/related-jobs/related-jobs-reader';
import { FleetSnapshot } from '../../scheduler/snapshot/fleet-snapshot';
import { FleetSnapshotReader } from '../../scheduler/snapshot/fleet-snapshot-reader';
import { LaneIndex } from '../../scheduler/snapshot/lane-index';
import { demandOnPools } from './decisions/pool-demand';
import type { PoolDemand } from './decisions/pool-sizing';
import type { PoolState } from './pool';

/** Reads the leader's backlog and the fleet, and works out what the waiting builds need of each pool. */
@Injectable()
export class PoolDemandReader {
  constructor(
    private readonly laneHeads: LaneHeadCache,
    private readonly laneReader: LaneReader,
    private readonly relatedJobs: RelatedJobsReader,
    private readonly jobStats: JobStatsService,
    private readonly snapshots: FleetSnapshotReader,
  ) {}

  /** A pool that is left out needs nothing. Null while a new leader has yet to read the lanes. */
  async read(
    pools: PoolState[],
    allowedStarts: (pool: PoolState) => number,
  ): Promise<Map<PoolState, PoolDemand> | null> {
    if (this.laneHeads.inSyncSince === null) return null;
    const lanes = [...this.laneHeads.all()];
    if (lanes.length === 0) return new Map();
    // The fleet is read before the lanes' builds, so a build that starts in between asks for no pod.
    const { now, config, targets, storedLocks } = await this.snapshots.read();
    const running = targets.flatMap((target) => target.running);
    const isAnyBlocked = lanes.some(({ version }) => waitsForOtherJobs(version));
    const relations = await this.relatedJobs.read(new LaneIndex(config, isAnyBlocked ? lanes : []));
    return demandOnPools(pools, allowedStarts, {
      fleet: targets.map(({ controller }) => controller),
      lanes,
      snapshotOf: (controllers) =>
        new FleetSnapshot(now, config, controllers, running).withStoredLocks(storedLocks).withRelations(relations),
      source: {
        oldestBuilds: ({ key }, count, afterId) => this.laneReader.oldestBuilds(key, [true, false], count, afterId),
        statsOf: (jobId) => this.jobStats.get(jobId),
      },
    });
  }
}
