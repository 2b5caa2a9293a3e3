import { Body, Controller, Delete, Get, Param, Post } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import { z } from 'zod';
import { JobStatsService } from '../../builds/job-stats/job-stats.service';
import { FleetService } from '../../fleet/controllers/fleet.service';
import { type Caller, CurrentCaller } from '../../gateway/http/caller';
import { dtoOf } from '../../gateway/http/dto';
import { time } from '../../gateway/http/fields';
import { pageSchema } from '../../gateway/http/paging';
import { Problem } from '../../gateway/http/problem';
import { Route } from '../../gateway/http/route';
import { JobPath } from '../../jobs/jobs.dto';
import { JobsService } from '../../jobs/jobs.service';
import { readConfigForRequest } from '../../jobs/read-config-for-request';
import { JobVersionsService } from '../../jobs/versions/job-versions.service';
import { WarmUpRequestsRepository } from '../../jobs/warm-up-requests.repository';
import { Database } from '../../platform/database/database';
import { SchedulingConfigService } from '../../queue/scheduling-config.service';
import { WARM_UP_STATUSES } from './warm-up.entity';
import { WarmUpsRepository } from './warm-ups.repository';

export class WorkspacePage extends dtoOf(
  pageSchema(
    z.object({
      controller: z.string(),
      workspaces: z.number().describe('How many builds of the job can start warm there at a time.'),
      usedAt: time.nullable(),
      warmUp: z.object({ status: z.enum(WARM_UP_STATUSES), reason: z.string().nullable(), at: time }).nullable(),
    }),
  ),
) {}

export class WarmUpBody extends dtoOf(
  z.strictObject({
    controllers: z
      .int()
      .min(1)
      .max(100)
      .optional()
      .describe("On how many. By default the job's warmUp, and at least 1."),
  }),
) {}

/** The routes for a job's workspaces and warm-ups. */
@ApiTags('scheduling')
@Controller('api/v1/jobs/:name')
export class WorkspacesApi {
  constructor(
    private readonly database: Database,
    private readonly warmUps: WarmUpsRepository,
    private readonly requests: WarmUpRequestsRepository,
    private readonly jobs: JobsService,
    private readonly versions: JobVersionsService,
    private readonly jobStats: JobStatsService,
    private readonly schedulingConfig: SchedulingConfigService,
    private readonly fleet: FleetService,
  ) {}

  @Get('workspaces')
  @Route({
    id: 'job.workspaces',
    access: 'viewer',
    summary: 'List where a job has workspaces, and its latest warm-ups',
    answers: WorkspacePage,
  })
  async list(@CurrentCaller() { tenant }: Caller, @Param() { name }: JobPath): Promise<WorkspacePage> {
    const { id: jobId } = await this.jobs.find(tenant, name);
    const warmUps = await this.warmUps.ofJob(jobId);
    const { workspaces } = await this.jobStats.getUncached(jobId);
    const items = (await this.fleet.all()).flatMap(({ id, name: controller }) => {
      const workspace = workspaces.find(({ controllerId }) => controllerId === id);
      const warmUp = warmUps.find(({ controllerId }) => controllerId === id);
      if (!workspace && !warmUp) return [];
      return {
        controller,
        workspaces: workspace?.count ?? 0,
        usedAt: workspace ? new Date(workspace.usedAt).toISOString() : null,
        warmUp: warmUp ? { status: warmUp.status, reason: warmUp.reason, at: warmUp.changedAt.toISOString() } : null,
      };
    });
    return { items, nextCursor: null };
  }

  @Delete('workspaces')
  @Route({
    id: 'job.forgetWorkspaces',
    access: 'admin',
    summary: "Forget where a job has workspaces; the controllers' files stay",
    status: 204,
  })
  async forget(@CurrentCaller() { tenant }: Caller, @Param() { name }: JobPath): Promise<void> {
    await this.jobStats.forgetWorkspaces((await this.jobs.find(tenant, name)).id);
  }

  @Post('warm-up')
  @Route({ id: 'job.warmUp', access: 'admin', summary: "Fetch a job's code ahead of its builds", status: 204 })
  async warmUp(
    @CurrentCaller() { tenant }: Caller,
    @Param() { name }: JobPath,
    @Body() body: WarmUpBody,
  ): Promise<void> {
    const job = await this.jobs.find(tenant, name);
    if (job.disabled) throw new Problem(409, 'job_disabled', `The job "${job.name}" is disabled.`);
    const made = await readConfigForRequest(
      tenant,
      'warmUpXml',
      await this.versions.configXml(job.versionId),
      job.name,
    );
    if ('lacks' in made) throw new Problem(409, 'nothing_to_fetch', `The job "${job.name}" ${made.lacks}.`);
    const { warmUp } = (await this.schedulingConfig.current()).policyOf(tenant, await this.versions.get(job.versionId));
    await this.requests.replace(this.database, job.id, body.controllers ?? Math.max(1, warmUp));
  }
}
