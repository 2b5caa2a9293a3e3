import { Body, Controller, Get, Param, Post, Query } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import { type Caller, CurrentCaller } from '../../gateway/http/caller';
import { IdPath, iso } from '../../gateway/http/fields';
import { pageInSteps } from '../../gateway/http/paging';
import { Route } from '../../gateway/http/route';
import { Clock } from '../../platform/database/clock';
import type { OperationDraft, OperationWithSteps } from './operation';
import { OperationPlanner } from './operation-planner';
import type { OperationStep } from './operation-step.entity';
import {
  CleanBody,
  InstallBody,
  OperationDto,
  OperationPage,
  OperationQuery,
  RemoveBody,
  RollingBody,
} from './operations.dto';
import { OperationsService } from './operations.service';

const StartRoute = (kind: string, summary: string) =>
  Route({ id: `operation.${kind}`, access: 'operator', summary, status: 202, answers: OperationDto });

function showStep(
  { controller, phase, note, since, progress }: Omit<OperationStep, 'id' | 'operationId'>,
  brief: boolean,
) {
  const cleaned = ((!brief && progress.cleaned) || []).map(({ name, ...rest }) => ({
    job: name,
    count: 0,
    bytes: 0,
    spared: null,
    ...rest,
  }));
  return { controller, phase, note, since: since.toISOString(), cleaned };
}

function showSpec({ kind, spec, createdBy }: Pick<OperationDraft, 'kind' | 'spec' | 'createdBy'>) {
  const { batch, deadline, allowGaps, dryRun } = spec;
  const plugins = spec.plugins.map(({ name, version, file }) => ({ name, version, file }));
  return { kind, batch, deadline, allowGaps, dryRun, plugins, createdBy };
}

const show = (operation: OperationWithSteps, brief = false): OperationDto => ({
  id: operation.id,
  status: operation.status,
  reason: operation.stopReason,
  ...showSpec(operation),
  steps: operation.steps.map((step) => showStep(step, brief)),
  createdAt: operation.createdAt.toISOString(),
  finishedAt: iso(operation.finishedAt),
});

/** Starts, lists and cancels operations. */
@ApiTags('maintenance')
@Controller('api/v1/operations')
export class OperationsApi {
  constructor(
    private readonly operations: OperationsService,
    private readonly operationPlanner: OperationPlanner,
    private readonly clock: Clock,
  ) {}

  @Get()
  @Route({ id: 'operation.list', access: 'operator', summary: 'List operations, newest first', answers: OperationPage })
  list(@Query() { kind, status, cursor, limit }: OperationQuery): Promise<OperationPage> {
    return pageInSteps<OperationPage['items'][number]>(
      { limit, step: 10 },
      ({ id }) => Number(id),
      async (count, last) =>
        (await this.operations.list({ kind, status, beforeId: last?.id ?? cursor, limit: count })).map((operation) =>
          show(operation, true),
        ),
    );
  }

  @Get(':id')
  @Route({ id: 'operation.get', access: 'operator', summary: "Read an operation's progress", answers: OperationDto })
  async get(@Param() { id }: IdPath) {
    return show(await this.operations.find(id));
  }

  @Post('install')
  @StartRoute('install', 'Install or upgrade plugins, a few controllers at a time')
  async install(@CurrentCaller() { name }: Caller, @Body() body: InstallBody) {
    return this.begin(await this.operationPlanner.install(name, body));
  }

  @Post('restart')
  @StartRoute('restart', 'Drain, restart and resume controllers, a few at a time')
  async restart(@CurrentCaller() { name }: Caller, @Body() body: RollingBody) {
    return this.begin(await this.operationPlanner.rolling('restart', name, body));
  }

  @Post('remove')
  @StartRoute('remove', 'Drain controllers, and then remove them')
  async remove(@CurrentCaller() { name }: Caller, @Body() { allowArtifactLoss, ...body }: RemoveBody) {
    const draft = await this.operationPlanner.rolling('remove', name, body);
    return this.begin({ ...draft, spec: { ...draft.spec, allowArtifactLoss } });
  }

  @Post('clean')
  @StartRoute('clean', "Clean controllers' disks now, by the fleet's settings")
  async clean(@CurrentCaller() { name }: Caller, @Body() body: CleanBody) {
    return show(await this.operations.create(await this.operationPlanner.clean(name, body)));
  }

  @Post(':id/cancel')
  @Route({
    id: 'operation.cancel',
    access: 'operator',
    summary: 'Begin nothing more; a controller that is being changed is finished',
    answers: OperationDto,
  })
  async cancel(@CurrentCaller() { name }: Caller, @Param() { id }: IdPath) {
    return show(await this.operations.cancel(id, name));
  }

  /** A dry run shows the planned steps, and stores nothing. */
  private async begin(draft: OperationDraft): Promise<OperationDto> {
    if (!draft.spec.dryRun) return show(await this.operations.create(draft));
    const since = this.clock.now();
    const steps = draft.steps.map((step) => showStep({ ...step, since, progress: {} }, true));
    return {
      id: null,
      status: 'planned',
      reason: null,
      ...showSpec(draft),
      steps,
      createdAt: since.toISOString(),
      finishedAt: null,
    };
  }
}
