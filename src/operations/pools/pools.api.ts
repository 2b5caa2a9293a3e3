import { Body, Controller, Delete, Get, Param, Post, Put, Query } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import { type Caller, CurrentCaller } from '../../gateway/http/caller';
import { NamePageQuery } from '../../gateway/http/paging';
import { PlanDto } from '../../gateway/http/plan';
import { type Precondition, Preconditions } from '../../gateway/http/precondition';
import { Route } from '../../gateway/http/route';
import { PoolViews } from './pool-views';
import { PoolBody, PoolDto, PoolPage, PoolPath } from './pools.dto';
import { PoolsService } from './pools.service';

/** Lists, saves and deletes pools. */
@ApiTags('pools')
@Controller('api/v1/pools')
export class PoolsApi {
  constructor(
    private readonly pools: PoolsService,
    private readonly views: PoolViews,
  ) {}

  @Get()
  @Route({ id: 'pool.list', access: 'viewer', summary: 'List the pools, with their pods', answers: PoolPage })
  list(@CurrentCaller() caller: Caller, @Query() query: NamePageQuery) {
    return this.views.list(caller, query);
  }

  @Get(':name')
  @Route({ id: 'pool.get', access: 'viewer', summary: 'Read a pool', answers: PoolDto })
  get(@CurrentCaller() caller: Caller, @Param() { name }: PoolPath) {
    return this.views.get(caller, name);
  }

  @Put(':name')
  @Route({
    id: 'pool.save',
    access: 'operator',
    summary: 'Create a pool, or change one',
    note: 'Another template or other capabilities replace its pods one by one.',
    answers: PoolDto,
    conditional: true,
  })
  async save(
    @CurrentCaller() caller: Caller,
    @Param() { name }: PoolPath,
    @Body() body: PoolBody,
    @Preconditions() expected: Precondition,
  ) {
    return this.views.get(caller, name, await this.pools.save(name, body, expected));
  }

  @Post(':name/plan')
  @Route({
    id: 'pool.plan',
    access: 'operator',
    summary: 'Show what saving would change',
    answers: PlanDto,
    audited: false,
  })
  plan(@Param() { name }: PoolPath, @Body() body: PoolBody) {
    return this.pools.plan(name, body);
  }

  @Delete(':name')
  @Route({
    id: 'pool.delete',
    access: 'operator',
    summary: 'Delete a pool',
    note: 'It is shown as closing until its pods have finished their builds.',
    status: 204,
  })
  async delete(@Param() { name }: PoolPath) {
    await this.pools.delete(name);
  }
}
