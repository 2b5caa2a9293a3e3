import { Body, Controller, Get, Param, Post, Put, Query } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import { type Caller, CurrentCaller } from '../../gateway/http/caller';
import { NamePageQuery } from '../../gateway/http/paging';
import { Route } from '../../gateway/http/route';
import { TimeZonesService } from '../../intake/triggers/time-zones.service';
import { needsDefaultZone } from '../../jenkins/syntax/cron';
import { JobPath } from '../../jobs/jobs.dto';
import { JobsService } from '../../jobs/jobs.service';
import { readConfigForRequest } from '../../jobs/read-config-for-request';
import { triggersOfVersion } from '../../jobs/trigger-index/trigger-index';
import { JobVersionsService } from '../../jobs/versions/job-versions.service';
import { CutoverService } from './cutover.service';
import { ExportDto, ImportBody, ImportDto, MoveDto, MovePage, StageBody } from './import.dto';
import { ImportQueries } from './import.queries';
import { ImportsService } from './imports.service';
import { JobImporter } from './job-importer';

/** The routes that import a job, take its cut-over from stage to stage, and export it. */
@ApiTags('migration')
@Controller('api/v1')
export class ImportsApi {
  constructor(
    private readonly jobImporter: JobImporter,
    private readonly imports: ImportsService,
    private readonly queries: ImportQueries,
    private readonly cutoverService: CutoverService,
    private readonly jobs: JobsService,
    private readonly versions: JobVersionsService,
    private readonly zones: TimeZonesService,
  ) {}

  @Get('imports')
  @Route({ id: 'import.list', access: 'viewer', summary: 'List the imported jobs and their stages', answers: MovePage })
  list(@CurrentCaller() { tenant }: Caller, @Query() query: NamePageQuery) {
    return this.imports.list(tenant, query);
  }

  @Get('imports/:name')
  @Route({
    id: 'import.get',
    access: 'viewer',
    summary: 'Read an imported job, by its name at the source',
    answers: MoveDto,
  })
  get(@CurrentCaller() { tenant }: Caller, @Param() { name }: JobPath) {
    return this.imports.get(tenant, name);
  }

  @Put('imports/:name')
  @Route({
    id: 'import.save',
    access: 'admin',
    summary: 'Import a job of another Jenkins, and say what needs attention',
    note: 'A new job gets `onLoss: never`, and its triggers are off.',
    answers: ImportDto,
  })
  save(@CurrentCaller() caller: Caller, @Param() { name }: JobPath, @Body() body: ImportBody) {
    return this.jobImporter.import(caller, name, body, false);
  }

  @Post('imports/:name/plan')
  @Route({
    id: 'import.plan',
    access: 'admin',
    summary: 'Show what importing would do',
    answers: ImportDto,
    audited: false,
  })
  plan(@CurrentCaller() caller: Caller, @Param() { name }: JobPath, @Body() body: ImportBody) {
    return this.jobImporter.import(caller, name, body, true);
  }

  @Post('imports/:name/stage')
  @Route({
    id: 'import.stage',
    access: 'admin',
    summary: 'Take a cut-over, or its undoing, one step on',
    note: 'It changes nothing at the source: `jsched cutover` does that between the steps.',
    answers: MoveDto,
  })
  async stage(@CurrentCaller() { tenant }: Caller, @Param() { name }: JobPath, @Body() body: StageBody) {
    await this.cutoverService.enterStage(tenant, name, body);
    return this.imports.get(tenant, name);
  }

  @Post('jobs/:name/export')
  @Route({
    id: 'job.export',
    access: 'admin',
    summary: "Get a job's config.xml as it was saved",
    note: 'It holds secrets, so the call is audited.',
    answers: ExportDto,
  })
  async export(@CurrentCaller() { tenant }: Caller, @Param() { name }: JobPath): Promise<ExportDto> {
    const job = await this.jobs.find(tenant, name);
    const saved = await this.versions.configXml(job.versionId);
    const configXml = await readConfigForRequest(tenant, 'withoutPasswords', saved);
    const version = await this.versions.get(job.versionId);
    const { timers, polls, pushes, upstream, unsupported } = triggersOfVersion(version, job.name);
    const hasTriggers = polls || pushes || [...timers, ...upstream, ...unsupported].some((it) => it !== 'build');
    const imported = await this.queries.findByJobId(job.id);
    const atSource = imported && imported.stage !== 'moved' ? 'source' : null;
    return {
      name: job.name,
      version: version.number,
      nextBuildNumber: job.nextNumber,
      configXml,
      passwordsLeftOut: configXml !== saved,
      firedBy: hasTriggers ? (job.triggersSince ? 'scheduler' : atSource) : null,
      timeZone: timers.some(needsDefaultZone) ? await this.zones.zoneOf(job.id) : null,
    };
  }
}
