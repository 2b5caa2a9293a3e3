import { Controller, Get, Query } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import { BuildsRepository, type ListedBuild } from '../../builds/lifecycle/builds.repository';
import { type Caller, CurrentCaller, listedTenant } from '../../gateway/http/caller';
import { IdPageQuery, sizedPageOf } from '../../gateway/http/paging';
import { Route } from '../../gateway/http/route';
import { BacklogCounter } from '../../queue/backlog-counter';
import { type LaneCount, LanesQueries } from '../../queue/lanes.queries';
import { BuildResponses } from './build-responses';
import { LanePage, QueueDto } from './queue.dto';

const note = 'The counts of a large backlog may be a few seconds old.';

/** Shows how many builds wait, and in which lanes. */
@ApiTags('queue')
@Controller('api/v1/queue')
export class QueueApi {
  constructor(
    private readonly queries: LanesQueries,
    private readonly builds: BuildsRepository,
    private readonly counter: BacklogCounter,
    private readonly responses: BuildResponses,
  ) {}

  @Get()
  @Route({ id: 'queue.get', access: 'viewer', summary: 'Count the waiting builds', note, answers: QueueDto })
  async count(@CurrentCaller() caller: Caller): Promise<QueueDto> {
    const lanes = await this.lanesFor(caller);
    const sum = (place: 'hot' | 'spilled') => lanes.reduce((builds, lane) => builds + lane[place], 0);
    return { hot: sum('hot'), spilled: sum('spilled'), lanes: lanes.length };
  }

  @Get('lanes')
  @Route({
    id: 'queue.lanes',
    access: 'viewer',
    summary: 'List the lanes, oldest first, each with its head and why that waits',
    note,
    answers: LanePage,
  })
  async lanes(@CurrentCaller() caller: Caller, @Query() { limit, cursor = 0 }: IdPageQuery): Promise<LanePage> {
    const lanes = (await this.lanesFor(caller)).filter(({ headId }) => headId > cursor).slice(0, limit + 1);
    const heads = await this.headsOf(lanes);
    const sized = lanes.map((lane) => ({ id: 0, size: 0, ...heads.get(lane.key), lane }));
    const { items, nextCursor } = sizedPageOf(sized, limit, ({ lane }) => lane.headId);
    const counts = new Map(items.map(({ id, lane }) => [id, lane.hot + lane.spilled]));
    const views = await this.responses.showAll(await this.builds.findAll(items));
    return { items: views.map((head) => ({ builds: Number(counts.get(head.id)), head })), nextCursor };
  }

  /** An operator sees the whole queue; anyone else, the tenant's part. */
  private async lanesFor(caller: Caller): Promise<LaneCount[]> {
    const lanes = await this.counter.byLane();
    const tenant = listedTenant(caller);
    return tenant === undefined ? lanes : lanes.filter((lane) => lane.tenant === tenant);
  }

  /** Each lane's head as it is now: the head that was counted may have started since. */
  private async headsOf(lanes: LaneCount[]): Promise<Map<string, ListedBuild>> {
    if (lanes.length === 0) return new Map();
    const rows = await this.queries.headsWithSizes(lanes.map(({ key }) => key));
    return new Map(rows.sort((a, b) => b.id - a.id).map((build) => [build.lane, build]));
  }
}
