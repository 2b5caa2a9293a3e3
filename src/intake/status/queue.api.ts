import { Controller, Get, Query } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import { BuildsRepository, type ListedBuild } from '../../builds/lifecycle/builds.repository';
import { type Caller, CurrentCaller, listedTenant } from '../../gateway/http/caller';
import { IdPageQuery, sizedPageOf } from '../../gateway/http/paging';
import { Route } from '../../gateway/http/route';
import { Database } from '../../platform/database/database';
import { BacklogCounter } from '../../queue/backlog-counter';
import type { LaneCount } from '../../queue/lanes.queries';
import { LanePage, QueueDto } from '../submission/submission.dto';
import { BuildResponses } from './build-responses';

const note = 'The counts of a large backlog may be a few seconds old.';

@ApiTags('queue')
@Controller('api/v1/queue')
export class QueueApi {
  constructor(
    private readonly database: Database,
    private readonly builds: BuildsRepository,
    private readonly census: BacklogCounter,
    private readonly answers: BuildResponses,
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
    const views = await this.answers.showAll(await this.builds.findAll(items));
    return { items: views.map((head) => ({ builds: Number(counts.get(head.id)), head })), nextCursor };
  }

  /** An operator sees the whole queue; anyone else, the tenant's part. */
  private async lanesFor(caller: Caller): Promise<LaneCount[]> {
    const lanes = await this.census.byLane();
    const tenant = listedTenant(caller);
    return tenant === undefined ? lanes : lanes.filter((lane) => lane.tenant === tenant);
  }

  /** By lane, as they are now: the head that was counted may have started since. */
  private async headsOf(lanes: LaneCount[]): Promise<Map<string, ListedBuild>> {
    if (lanes.length === 0) return new Map();
    const rows = await this.database.rows<ListedBuild & { lane: string }>(
      `SELECT b.id, b.size, b.lane FROM builds b
       JOIN (SELECT MIN(id) AS id FROM builds FORCE INDEX (lanes)
             WHERE status = 'queued' AND lane IN (?) GROUP BY status, lane, hot) heads ON heads.id = b.id`,
      [lanes.map(({ key }) => key)],
    );
    return new Map(rows.sort((a, b) => b.id - a.id).map((build) => [build.lane, build]));
  }
}
