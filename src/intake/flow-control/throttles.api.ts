import { Body, Controller, Delete, Get, Param, Post, Put } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import { type Caller, CurrentCaller } from '../../gateway/http/caller';
import { NamePath } from '../../gateway/http/fields';
import { PlanDto, planOf } from '../../gateway/http/plan';
import { checkPrecondition, etagOf, type Precondition, Preconditions } from '../../gateway/http/precondition';
import { Problem } from '../../gateway/http/problem';
import { Route } from '../../gateway/http/route';
import { Database } from '../../platform/database/database';
import type { Sql } from '../../platform/database/sql';
import { quoted } from '../../platform/text/words';
import { SchedulingConfigService } from '../../queue/scheduling-config.service';
import { ThrottleCategoriesRepository } from '../../queue/throttles/throttle-categories.repository';
import type { ThrottleCategory } from '../../queue/throttles/throttle-category.entity';
import { ThrottleBody, ThrottleDto, ThrottlePage } from './throttles.dto';

/** Every instance keeps all categories in memory. */
const MAX_CATEGORIES = 200;

const show = ({ name, maxTotal, maxPerNode, perLabel }: ThrottleCategory): ThrottleDto => ({
  name,
  maxTotal,
  maxPerNode,
  perLabel,
  etag: etagOf(maxTotal, maxPerNode, perLabel),
});
const missing = (name: string) => new Problem(404, 'not_found', `There is no throttle category ${quoted(name)}.`);

/** The routes for a tenant's throttle categories, which one Jenkins has among its global settings. */
@ApiTags('scheduling')
@Controller('api/v1/throttles')
export class ThrottlesApi {
  constructor(
    private readonly database: Database,
    private readonly categories: ThrottleCategoriesRepository,
    private readonly schedulingConfig: SchedulingConfigService,
  ) {}

  @Get()
  @Route({ id: 'throttle.list', access: 'viewer', summary: 'List the throttle categories', answers: ThrottlePage })
  async list(@CurrentCaller() { tenant }: Caller): Promise<ThrottlePage> {
    return { items: await this.all(tenant), nextCursor: null };
  }

  @Get(':name')
  @Route({ id: 'throttle.get', access: 'viewer', summary: 'Read a throttle category', answers: ThrottleDto })
  async get(@CurrentCaller() { tenant }: Caller, @Param() { name }: NamePath): Promise<ThrottleDto> {
    const category = (await this.all(tenant)).find((it) => it.name === name);
    if (!category) throw missing(name);
    return category;
  }

  @Put(':name')
  @Route({
    id: 'throttle.save',
    access: 'admin',
    summary: "State a throttle category's limits",
    answers: ThrottleDto,
    conditional: true,
  })
  async save(
    @CurrentCaller() { tenant }: Caller,
    @Param() { name }: NamePath,
    @Body() { maxTotal, maxPerNode, perLabel }: ThrottleBody,
    @Preconditions() expected: Precondition,
  ): Promise<ThrottleDto> {
    const category = { tenant, name, maxTotal, maxPerNode, perLabel };
    await this.schedulingConfig.change(async (tx) => {
      const all = await this.all(tenant, tx);
      const old = all.find((it) => it.name === name);
      checkPrecondition(expected, old?.etag ?? null, `The throttle category ${quoted(name)}`);
      if (!old && all.length >= MAX_CATEGORIES)
        throw Problem.field('name', `is over the tenant's limit of ${MAX_CATEGORIES} throttle categories`);
      await this.categories.save(tx, category);
    });
    return show(category);
  }

  @Post(':name/plan')
  @Route({
    id: 'throttle.plan',
    access: 'admin',
    summary: 'Show what saving would change',
    answers: PlanDto,
    audited: false,
  })
  async plan(
    @CurrentCaller() { tenant }: Caller,
    @Param() { name }: NamePath,
    @Body() { maxTotal, maxPerNode, perLabel }: ThrottleBody,
  ): Promise<PlanDto> {
    const old = (await this.all(tenant)).find((it) => it.name === name);
    return planOf(old ? { ...old } : null, { maxTotal, maxPerNode, perLabel });
  }

  @Delete(':name')
  @Route({
    id: 'throttle.delete',
    access: 'admin',
    summary: 'Delete a throttle category; the builds of jobs that name it wait',
    status: 204,
  })
  remove(@CurrentCaller() { tenant }: Caller, @Param() { name }: NamePath): Promise<void> {
    return this.schedulingConfig.change(async (tx) => {
      if (!(await this.categories.delete(tx, tenant, name))) throw missing(name);
    });
  }

  private async all(tenant: string, sql: Sql = this.database): Promise<ThrottleDto[]> {
    return (await this.categories.ofTenant(sql, tenant)).map(show);
  }
}
