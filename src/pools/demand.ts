import { Injectable } from '@nestjs/common';
import { JobStatsService } from '../builds/track-records';
import { LaneHeadCache } from '../queue/lane-book';
import { LaneReader } from '../queue/lanes';
import { Forecaster } from '../scheduler/forecaster';
import { FleetSnapshot } from '../scheduler/scene';
import { demandOnPools } from './need';
import type { PoolState } from './pool';
import type { PoolDemand } from './sizing';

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
