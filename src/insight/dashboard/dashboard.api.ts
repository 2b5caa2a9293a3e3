import { Controller, Get, Query } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import { BuildPage } from '../../builds/lifecycle/builds.dto';
import { BuildsRepository } from '../../builds/lifecycle/builds.repository';
import { BuildSearchQueries } from '../../builds/search/build-search.queries';
import { type Caller, CurrentCaller, listedTenant } from '../../gateway/http/caller';
import { Route } from '../../gateway/http/route';
import { BuildResponses } from '../../intake/status/build-responses';
import { JobsRepository } from '../../jobs/jobs.repository';
import { noSuchJob } from '../../jobs/jobs.service';
import { JobSearchPage, JobSearchQuery, OwnerDto, OwnerQuery, SeenBuildQuery, SlotsDto } from './dashboard.dto';
import { JobSearch } from './job-search';
import { SlotOverview } from './slot-overview';

/** The routes that only the dashboard's pages need. */
@ApiTags('dashboard')
@Controller('api/v1/dashboard')
export class DashboardApi {
  constructor(
    private readonly slotOverview: SlotOverview,
    private readonly search: JobSearch,
    private readonly builds: BuildsRepository,
    private readonly buildSearch: BuildSearchQueries,
    private readonly responses: BuildResponses,
    private readonly jobsRepository: JobsRepository,
  ) {}

  @Get('slots')
  @Route({
    id: 'dashboard.slots',
    access: 'viewer',
    summary: 'List the controllers with the builds that hold their slots',
    answers: SlotsDto,
  })
  fleet(@CurrentCaller() caller: Caller) {
    return this.slotOverview.read(caller);
  }

  @Get('jobs')
  @Route({
    id: 'dashboard.jobs',
    access: 'viewer',
    summary: "Find jobs by name, with their latest builds; an operator finds every tenant's",
    answers: JobSearchPage,
  })
  jobs(@CurrentCaller() caller: Caller, @Query() query: JobSearchQuery) {
    return this.search.page(listedTenant(caller), query);
  }

  @Get('builds')
  @Route({
    id: 'dashboard.builds',
    access: 'viewer',
    summary: "List builds, newest first; an operator gets every tenant's",
    answers: BuildPage,
  })
  async list(@CurrentCaller() caller: Caller, @Query() query: SeenBuildQuery): Promise<BuildPage> {
    return this.responses.page(await this.buildSearch.list(listedTenant(caller), query), query.limit);
  }

  @Get('owner')
  @Route({
    id: 'dashboard.owner',
    access: 'operator',
    summary: 'Say which tenant a build or a job belongs to',
    answers: OwnerDto,
  })
  async owner(@Query() { build, job = '' }: OwnerQuery): Promise<OwnerDto> {
    const owned = build ? await this.builds.findOrFail(build) : (await this.jobsRepository.findByNames([job]))[0];
    if (!owned) throw noSuchJob(job);
    return { tenant: owned.tenant };
  }
}
