import { Body, Controller, Delete, Get, Param, Post, Put, Query } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import { type Caller, CurrentCaller } from '../gateway/http/caller';
import { IdPageQuery, NamePageQuery } from '../gateway/http/paging';
import { PlanDto } from '../gateway/http/plan';
import { type Precondition, Preconditions } from '../gateway/http/precondition';
import { Route } from '../gateway/http/route';
import { JobEditor } from './job-editor';
import { JobHistory } from './job-history';
import {
  DiffDto,
  DiffQuery,
  JobBody,
  JobDto,
  JobPage,
  JobPath,
  RenameBody,
  RollbackBody,
  RolledBackDto,
  VersionDto,
  VersionPage,
  VersionPath,
} from './jobs.dto';
import { JobsService } from './jobs.service';

@ApiTags('jobs')
@Controller('api/v1/jobs')
export class JobsApi {
  constructor(
    private readonly jobs: JobsService,
    private readonly editor: JobEditor,
    private readonly history: JobHistory,
  ) {}

  @Get()
  @Route({ id: 'job.list', access: 'viewer', summary: "List the tenant's jobs", answers: JobPage })
  list(@CurrentCaller() { tenant }: Caller, @Query() query: NamePageQuery) {
    return this.jobs.list(tenant, query);
  }

  @Get(':name')
  @Route({ id: 'job.get', access: 'viewer', summary: 'Read a job', answers: JobDto })
  get(@CurrentCaller() { tenant }: Caller, @Param() { name }: JobPath) {
    return this.jobs.get(tenant, name);
  }

  @Put(':name')
  @Route({
    id: 'job.save',
    access: 'admin',
    summary: 'Create a job, or save a new version',
    answers: JobDto,
    conditional: true,
  })
  save(
    @CurrentCaller() caller: Caller,
    @Param() { name }: JobPath,
    @Body() body: JobBody,
    @Preconditions() expecting: Precondition,
  ) {
    return this.editor.save(caller, name, body, { expecting });
  }

  @Post(':name/plan')
  @Route({
    id: 'job.plan',
    access: 'admin',
    summary: 'Show what saving would change',
    answers: PlanDto,
    audited: false,
  })
  plan(@CurrentCaller() { tenant }: Caller, @Param() { name }: JobPath, @Body() body: JobBody) {
    return this.editor.plan(tenant, name, body);
  }

  @Delete(':name')
  @Route({
    id: 'job.delete',
    access: 'admin',
    summary: 'Delete a job; waiting builds are aborted, running ones finish',
    status: 204,
  })
  remove(@CurrentCaller() { tenant }: Caller, @Param() { name }: JobPath) {
    return this.editor.remove(tenant, [name]);
  }

  @Post(':name/rename')
  @Route({
    id: 'job.rename',
    access: 'admin',
    summary: 'Rename a job; waiting builds run under the new name',
    answers: JobDto,
  })
  rename(@CurrentCaller() { tenant }: Caller, @Param() { name }: JobPath, @Body() body: RenameBody) {
    return this.editor.rename(tenant, name, body.name);
  }

  @Post(':name/disable')
  @Route({
    id: 'job.disable',
    access: 'admin',
    summary: 'Refuse new builds; waiting ones wait until it is enabled',
    answers: JobDto,
  })
  disable(@CurrentCaller() { tenant }: Caller, @Param() { name }: JobPath) {
    return this.editor.setDisabled(tenant, name, true);
  }

  @Post(':name/enable')
  @Route({ id: 'job.enable', access: 'admin', summary: 'Enable a job', answers: JobDto })
  enable(@CurrentCaller() { tenant }: Caller, @Param() { name }: JobPath) {
    return this.editor.setDisabled(tenant, name, false);
  }

  @Get(':name/versions')
  @Route({ id: 'job.versions', access: 'viewer', summary: "List a job's versions, newest first", answers: VersionPage })
  versions(@CurrentCaller() { tenant }: Caller, @Param() { name }: JobPath, @Query() query: IdPageQuery) {
    return this.history.list(tenant, name, query);
  }

  @Get(':name/versions/:version')
  @Route({ id: 'job.version', access: 'viewer', summary: 'Read one version', answers: VersionDto })
  version(@CurrentCaller() { tenant }: Caller, @Param() { name, version }: VersionPath) {
    return this.history.get(tenant, name, version);
  }

  @Get(':name/diff')
  @Route({ id: 'job.diff', access: 'viewer', summary: 'Compare two versions', answers: DiffDto })
  diff(@CurrentCaller() { tenant }: Caller, @Param() { name }: JobPath, @Query() query: DiffQuery) {
    return this.history.diff(tenant, name, query);
  }

  @Post(':name/rollback')
  @Route({
    id: 'job.rollback',
    access: 'admin',
    summary: 'Save an earlier version as the newest',
    answers: RolledBackDto,
    conditional: true,
  })
  rollBack(
    @CurrentCaller() caller: Caller,
    @Param() { name }: JobPath,
    @Body() { version }: RollbackBody,
    @Preconditions() expecting: Precondition,
  ) {
    return this.history.rollBack(caller, name, version, expecting);
  }
}
