import { Injectable } from '@nestjs/common';
import { JobStatsService } from '../../builds/job-stats/job-stats.service';
import { LaneHeadCache } from '../../queue/lane-head-cache';
import { LaneReader } from '../../queue/lane-reader';
import { Forecaster } from '../../scheduler/explain/forecaster';
import { FleetSnapshot } from '../../scheduler/snapshot/fleet-snapshot';
import { demandOnPools } from './decisions/pool-demand';
import type { PoolState } from './pool';
import type { PoolDemand } from './decisions/pool-sizing';

/** Sets the leader's backlog against the pools. */
@Injectable()
export class PoolDemandReader {
  constructor(
    private readonly book: LaneHeadCache,
    private readonly laneReader: LaneReader,
    private readonly records: JobStatsService,
    private readonly forecaster: Forecaster,
  ) {}

  /** A pool that is left out needs nothing. Null while a new leader has yet to read the lanes. */
  async read(pools: PoolState[], allowanceOf: (pool: PoolState) => number): Promise<Map<PoolState, PoolDemand> | null> {
    if (this.book.inSyncSince === null) return null;
    const lanes = [...this.book.all()];
    if (lanes.length === 0) return new Map();
    // Read before the lanes' builds are, so one that starts in between asks for no pod.
    const { now, config: rules, targets: seats } = await this.forecaster.snapshot();
    const occupants = seats.flatMap((seat) => seat.running);
    return demandOnPools(pools, allowanceOf, {
      fleet: seats.map(({ controller }) => controller),
      lanes,
      sceneOf: (controllers) => new FleetSnapshot(now, rules, controllers, occupants),
      archive: {
        oldestBuilds: ({ key }, count, afterId) => this.laneReader.oldestBuilds(key, [true, false], count, afterId),
        statsOf: (jobId) => this.records.get(jobId),
      },
    });
  }
}
