import { Body, Controller, Get, Param, Post } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import { z } from 'zod';
import { type Caller, CurrentCaller, listedTenant } from '../../gateway/http/caller';
import { dtoOf } from '../../gateway/http/dto';
import { time } from '../../gateway/http/fields';
import { pageSchema } from '../../gateway/http/paging';
import { Route } from '../../gateway/http/route';
import { TenantPath } from '../../gateway/tenants/tenants.dto';
import { TenantsService } from '../../gateway/tenants/tenants.service';
import { JobPath } from '../../jobs/jobs.dto';
import { JobsService } from '../../jobs/jobs.service';
import type { PauseSubject } from '../../queue/pause.entity';
import { SchedulingConfigService } from '../../queue/scheduling-config.service';

export class PauseBody extends dtoOf(
  z
    .strictObject({
      reason: z.string().trim().min(1).max(1000).nullable().default(null).describe('Waiting builds show it.'),
    })
    .meta({ example: { reason: 'the artifact store is being moved' } }),
) {}

export class PausePage extends dtoOf(
  pageSchema(
    z.object({
      tenant: z.string().nullable().describe('Null for the fleet.'),
      job: z.string().nullable().describe('Null for the fleet or a whole tenant.'),
      reason: z.string().nullable(),
      pausedBy: z.string(),
      pausedAt: time,
    }),
  ),
) {}

const FLEET: PauseSubject = { tenant: null, jobId: null };

/** Pauses and resumes dispatch. During a pause, builds are still accepted, and running builds go on. */
@ApiTags('scheduling')
@Controller('api/v1')
export class PausesApi {
  constructor(
    private readonly schedulingConfig: SchedulingConfigService,
    private readonly tenants: TenantsService,
    private readonly jobs: JobsService,
  ) {}

  @Get('queue/pauses')
  @Route({ id: 'queue.pauses', access: 'viewer', summary: 'List what is paused', answers: PausePage })
  async list(@CurrentCaller() caller: Caller): Promise<PausePage> {
    const seesAll = listedTenant(caller) === undefined;
    const items = (await this.schedulingConfig.read()).pauses
      .filter(({ tenant }) => seesAll || (tenant ?? caller.tenant) === caller.tenant)
      .map(({ tenant, job, reason, pausedBy, pausedAt }) => ({
        tenant,
        job,
        reason,
        pausedBy,
        pausedAt: pausedAt.toISOString(),
      }));
    return { items, nextCursor: null };
  }

  @Post('queue/pause')
  @Route({ id: 'queue.pause', access: 'operator', summary: 'Start no more builds', status: 204 })
  pauseFleet(@CurrentCaller() caller: Caller, @Body() { reason }: PauseBody) {
    return this.schedulingConfig.pause(FLEET, caller.name, reason);
  }

  @Post('queue/resume')
  @Route({ id: 'queue.resume', access: 'operator', summary: "End the fleet's pause", status: 204 })
  resumeFleet() {
    return this.schedulingConfig.resume(FLEET);
  }

  @Post('tenants/:name/pause')
  @Route({
    id: 'tenant.pause',
    access: 'operator',
    summary: 'Start no more builds of a tenant',
    status: 204,
    aboutTenant: true,
  })
  async pauseTenant(@CurrentCaller() caller: Caller, @Param() { name }: TenantPath, @Body() { reason }: PauseBody) {
    await this.schedulingConfig.pause(await this.tenant(name), caller.name, reason);
  }

  @Post('tenants/:name/resume')
  @Route({ id: 'tenant.resume', access: 'operator', summary: "End a tenant's pause", status: 204, aboutTenant: true })
  async resumeTenant(@Param() { name }: TenantPath) {
    await this.schedulingConfig.resume(await this.tenant(name));
  }

  @Post('jobs/:name/pause')
  @Route({ id: 'job.pause', access: 'admin', summary: 'Start no more builds of a job', status: 204 })
  async pauseJob(@CurrentCaller() caller: Caller, @Param() { name }: JobPath, @Body() { reason }: PauseBody) {
    await this.schedulingConfig.pause(await this.job(caller, name), caller.name, reason);
  }

  @Post('jobs/:name/resume')
  @Route({ id: 'job.resume', access: 'admin', summary: "End a job's pause", status: 204 })
  async resumeJob(@CurrentCaller() caller: Caller, @Param() { name }: JobPath) {
    await this.schedulingConfig.resume(await this.job(caller, name));
  }

  private async tenant(name: string): Promise<PauseSubject> {
    return { tenant: (await this.tenants.get(name)).name, jobId: null };
  }

  private async job({ tenant }: Caller, name: string): Promise<PauseSubject> {
    return { tenant, jobId: (await this.jobs.find(tenant, name)).id };
  }
}
