import { Body, Controller, Get, Param, Post, Query, Req } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import { type Caller, type CallerRequest, CurrentCaller } from '../../gateway/http/caller';
import { NamePath } from '../../gateway/http/fields';
import { NamePageQuery, pageOf } from '../../gateway/http/paging';
import { Route } from '../../gateway/http/route';
import { TtlCache } from '../../platform/util/ttl-cache';
import type { Lane } from '../../queue/lane';
import { LaneReader } from '../../queue/lane-reader';
import { isAttemptOpen } from '../../scheduler/locks/claim';
import { LocksService } from '../../scheduler/locks/locks.service';
import { LockBreaker } from './lock-breaker';
import { lockViews } from './lock-views';
import { FreedLockDto, FreeLockBody, LockPage } from './locks.dto';

/** Requests that come together share one reading of the lanes, which may be many. */
const LANES_CACHE_MS = 200;

/** Lists a tenant's locks, and frees one by hand. */
@ApiTags('locks')
@Controller('api/v1/locks')
export class LocksApi {
  private readonly lanes = new TtlCache<null, Lane[]>(LANES_CACHE_MS);

  constructor(
    private readonly locks: LocksService,
    private readonly laneReader: LaneReader,
    private readonly breaker: LockBreaker,
  ) {}

  @Get()
  @Route({
    id: 'lock.list',
    access: 'viewer',
    summary: "List the tenant's locks, each with its holder and those that wait",
    note: 'It has every name that is defined as a resource, held or waited for.',
    answers: LockPage,
  })
  async list(@CurrentCaller() { tenant }: Caller, @Query() { limit, cursor }: NamePageQuery): Promise<LockPage> {
    const all = await this.lanes.get(null, async () => (await this.laneReader.read()).filter((it) => it.resources));
    const locks = await this.locks.ofTenant(tenant);
    const placed = new Set(locks.claims.filter(isAttemptOpen).map(({ buildId }) => buildId));
    const lanes = all.filter((lane) => lane.tenant === tenant && !placed.has(lane.head.id));
    const views = lockViews(locks, lanes).filter(({ name }) => name > cursor);
    return pageOf(
      views,
      limit,
      ({ name }) => name,
      (view) => view,
    );
  }

  @Post(':name/free')
  @Route({
    id: 'lock.free',
    access: 'admin',
    summary: 'Take a lock from its holder',
    note: 'The next build gets it at once. If the holder still runs, its `lock` step fails or its build is stopped, and until then both may use the resource.',
    answers: FreedLockDto,
  })
  async free(
    @CurrentCaller() caller: Caller,
    @Param() { name }: NamePath,
    @Body() body: FreeLockBody,
    @Req() request: CallerRequest,
  ): Promise<FreedLockDto> {
    const freed = await this.breaker.free(caller, name, body);
    request.change = { target: name, details: { buildId: freed.buildId, job: freed.job } };
    return freed;
  }
}
