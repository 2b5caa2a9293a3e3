import { Body, Controller, Delete, Get, Param, Post, Put, Query } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import { NamePageQuery } from '../http/paging';
import { PlanDto } from '../http/plan';
import { type Precondition, Preconditions } from '../http/precondition';
import { Route } from '../http/route';
import { TenantBody, TenantDto, TenantPage, TenantPath } from './tenants.dto';
import { TenantsService } from './tenants.service';

@ApiTags('tenants')
@Controller('api/v1/tenants')
export class TenantsApi {
  constructor(private readonly tenants: TenantsService) {}

  @Get()
  @Route({ id: 'tenant.list', access: 'operator', summary: 'List the tenants', answers: TenantPage })
  list(@Query() query: NamePageQuery) {
    return this.tenants.list(query);
  }

  @Get(':name')
  @Route({ id: 'tenant.get', access: 'operator', summary: 'Read a tenant', answers: TenantDto })
  get(@Param() { name }: TenantPath) {
    return this.tenants.get(name);
  }

  @Put(':name')
  @Route({
    id: 'tenant.save',
    access: 'operator',
    summary: 'Create or change a tenant',
    note: 'A field that is left out stays as it is.',
    answers: TenantDto,
    conditional: true,
    aboutTenant: true,
  })
  save(@Param() { name }: TenantPath, @Body() body: TenantBody, @Preconditions() expected: Precondition) {
    return this.tenants.save(name, body, expected);
  }

  @Post(':name/plan')
  @Route({
    id: 'tenant.plan',
    access: 'operator',
    summary: 'Show what saving would change',
    answers: PlanDto,
    audited: false,
  })
  plan(@Param() { name }: TenantPath, @Body() body: TenantBody) {
    return this.tenants.plan(name, body);
  }

  @Delete(':name')
  @Route({ id: 'tenant.delete', access: 'operator', summary: 'Remove a tenant that never had a job', status: 204 })
  remove(@Param() { name }: TenantPath) {
    return this.tenants.remove(name);
  }
}
