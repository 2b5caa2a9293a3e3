import { Injectable } from '@nestjs/common';
import { Background } from '../platform/loops/background';
import { COSTLY_ROWS, StaleWhileRevalidate } from '../platform/util/stale-while-revalidate';
import { type LaneCount, LanesQueries } from './lanes.queries';

const isCostly = (lanes: LaneCount[]) =>
  lanes.reduce((builds, { hot, spilled }) => builds + hot + spilled, 0) >= COSTLY_ROWS;

/** Counts the waiting builds by lane, on any instance. */
@Injectable()
export class BacklogCounter {
  private readonly counts: StaleWhileRevalidate<LaneCount[]>;

  constructor(queries: LanesQueries, background: Background) {
    this.counts = new StaleWhileRevalidate(
      () => queries.countByLane(),
      isCostly,
      (refresh) => void background.run('counting the backlog', () => refresh),
    );
  }

  /** The lane with the oldest head comes first. The counts of a large backlog may be a few seconds old. */
  async byLane(): Promise<LaneCount[]> {
    return [...(await this.counts.get())];
  }
}
