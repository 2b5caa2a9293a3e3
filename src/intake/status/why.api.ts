import { Controller, Get, Param } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import type { BuildWithJob } from '../../builds/lifecycle/build.entity';
import { BuildsRepository } from '../../builds/lifecycle/builds.repository';
import { type Caller, CurrentCaller } from '../../gateway/http/caller';
import { IdPath } from '../../gateway/http/fields';
import { Route } from '../../gateway/http/route';
import { JobPath } from '../../jobs/jobs.dto';
import { JobsService } from '../../jobs/jobs.service';
import { Clock } from '../../platform/database/clock';
import type { StartEstimate } from '../../scheduler/explain/estimate-start';
import { Forecaster } from '../../scheduler/explain/forecaster';
import { BuildResponses } from './build-responses';
import { JobControllersDto, WhyDto } from './why.dto';

/** Says why a build waits or where it went, and which controllers could run a job. */
@ApiTags('scheduling')
@Controller('api/v1')
export class WhyApi {
  constructor(
    private readonly builds: BuildsRepository,
    private readonly jobs: JobsService,
    private readonly responses: BuildResponses,
    private readonly forecaster: Forecaster,
    private readonly clock: Clock,
  ) {}

  @Get('builds/:id/why')
  @Route({
    id: 'build.why',
    access: 'viewer',
    summary: 'Say why a build waits and when it should start, or why it went where it did',
    answers: WhyDto,
  })
  async why(@CurrentCaller() { tenant }: Caller, @Param() { id }: IdPath): Promise<WhyDto> {
    let build = await this.builds.findOrFail(id, tenant);
    if (build.status === 'queued') {
      const { start, ...diagnosis } = await this.forecaster.diagnoseBuild(build);
      build = await this.builds.findOrFail(id, tenant);
      const { job, status } = build;
      if (status === 'queued')
        return { id, job, status, ...diagnosis, estimate: this.estimate(start, build), placed: null };
    }
    const { job, status, waiting, attempts } = await this.responses.show(build);
    const placed = attempts.map(({ controller, placement, warm, locks, createdAt }) => ({
      controller,
      why: placement,
      warm,
      locks,
      at: createdAt,
    }));
    return { id, job, status, waiting, controllers: [], ahead: null, estimate: null, placed: placed.at(-1) ?? null };
  }

  @Get('jobs/:name/controllers')
  @Route({
    id: 'job.controllers',
    access: 'viewer',
    summary: 'Say which controllers could run a job now',
    answers: JobControllersDto,
  })
  async controllers(@CurrentCaller() { tenant }: Caller, @Param() { name }: JobPath): Promise<JobControllersDto> {
    const job = await this.jobs.find(tenant, name);
    return { job: job.name, ...(await this.forecaster.diagnoseJob(job)) };
  }

  private estimate(forecast: StartEstimate['start'], { expiresAt }: BuildWithJob): WhyDto['estimate'] {
    const expires = expiresAt && 'at' in forecast && forecast.at > expiresAt.getTime();
    const start = expires ? { unknown: `it is likely to expire first, at ${expiresAt.toISOString()}` } : forecast;
    if ('unknown' in start) return { startsAt: null, inSeconds: null, controller: null, unknown: start.unknown };
    const at = new Date(start.at);
    const inSeconds = Math.max(0, Math.round(-this.clock.msSince(at) / 1000));
    return { startsAt: at.toISOString(), inSeconds, controller: start.controller, unknown: null };
  }
}
