import { Body, Controller, Delete, Get, Param, Post, Put, Query } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import { type Caller, CurrentCaller } from '../../gateway/http/caller';
import { NamePath } from '../../gateway/http/fields';
import { NamePageQuery } from '../../gateway/http/paging';
import { PlanDto } from '../../gateway/http/plan';
import { type Precondition, Preconditions } from '../../gateway/http/precondition';
import { Route } from '../../gateway/http/route';
import { ResourceBody, ResourceDto, ResourcePage } from './locks.dto';
import { ResourcesService } from './resources.service';

/** The routes for a tenant's lockable resources. */
@ApiTags('locks')
@Controller('api/v1/resources')
export class ResourcesApi {
  constructor(private readonly resources: ResourcesService) {}

  @Get()
  @Route({
    id: 'resource.list',
    access: 'viewer',
    summary: "List the tenant's lockable resources",
    answers: ResourcePage,
  })
  list(@CurrentCaller() { tenant }: Caller, @Query() query: NamePageQuery) {
    return this.resources.list(tenant, query);
  }

  @Get(':name')
  @Route({ id: 'resource.get', access: 'viewer', summary: 'Read a lockable resource', answers: ResourceDto })
  get(@CurrentCaller() { tenant }: Caller, @Param() { name }: NamePath) {
    return this.resources.get(tenant, name);
  }

  @Put(':name')
  @Route({
    id: 'resource.save',
    access: 'admin',
    summary: 'Define a lockable resource, or change it',
    conditional: true,
    answers: ResourceDto,
  })
  save(
    @CurrentCaller() { tenant }: Caller,
    @Param() { name }: NamePath,
    @Body() body: ResourceBody,
    @Preconditions() expected: Precondition,
  ) {
    return this.resources.save(tenant, name, body, expected);
  }

  @Post(':name/plan')
  @Route({
    id: 'resource.plan',
    access: 'admin',
    summary: 'Show what saving would change',
    answers: PlanDto,
    audited: false,
  })
  plan(@CurrentCaller() { tenant }: Caller, @Param() { name }: NamePath, @Body() body: ResourceBody) {
    return this.resources.plan(tenant, name, body);
  }

  @Delete(':name')
  @Route({
    id: 'resource.delete',
    access: 'admin',
    summary: 'Delete a lockable resource; a build that holds it keeps the lock',
    status: 204,
  })
  remove(@CurrentCaller() { tenant }: Caller, @Param() { name }: NamePath) {
    return this.resources.remove(tenant, name);
  }
}
