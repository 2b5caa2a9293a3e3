import { Injectable } from '@nestjs/common';
import { TrackRecords } from '../builds/track-records';
import { LaneBook } from '../queue/lane-book';
import { Lanes } from '../queue/lanes';
import { Forecaster } from '../scheduler/forecaster';
import { Scene } from '../scheduler/scene';
import { needsOfPools } from './need';
import type { Pool } from './pool';
import type { Need } from './sizing';

/** Sets the leader's backlog against the pools. */
@Injectable()
export class Demand {
  constructor(
    private readonly book: LaneBook,
    private readonly lanes: Lanes,
    private readonly records: TrackRecords,
    private readonly forecaster: Forecaster,
  ) {}

  /** A pool that is left out needs nothing. Null while a new leader has yet to read the lanes. */
  async of(pools: Pool[], allowanceOf: (pool: Pool) => number): Promise<Map<Pool, Need> | null> {
    if (this.book.trustedSince === null) return null;
    const lanes = [...this.book.all()];
    if (lanes.length === 0) return new Map();
    // Read before the lanes' builds are, so one that starts in between asks for no pod.
    const { now, rules, seats } = await this.forecaster.scene();
    const occupants = seats.flatMap((seat) => seat.occupants);
    return needsOfPools(pools, allowanceOf, {
      fleet: seats.map(({ controller }) => controller),
      lanes,
      sceneOf: (controllers) => new Scene(now, rules, controllers, occupants),
      archive: {
        waiters: ({ key }, count, afterId) => this.lanes.waiters(key, [true, false], count, afterId),
        recordOf: (jobId) => this.records.of(jobId),
      },
    });
  }
}
