import { Body, Controller, Get, Param, Post, Query, Req, Res } from '@nestjs/common';
import { ApiBody, ApiHeader, ApiTags } from '@nestjs/swagger';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { BuildDto, BuildPage, BuildQuery } from '../../builds/lifecycle/builds.dto';
import { type Caller, CurrentCaller } from '../../gateway/http/caller';
import { IdPath } from '../../gateway/http/fields';
import { Route } from '../../gateway/http/route';
import { parseInput } from '../../gateway/http/validation.pipe';
import { BuildResponses } from '../status/build-responses';
import { BuildsService, type RequestOrigin } from './builds.service';
import { BulkCanceller } from './bulk-canceller';
import type { AcceptedBuild } from './submission-writer';
import {
  CancelBody,
  CancelledDto,
  idempotencyKey,
  PriorityBody,
  RebuildBody,
  SettleBody,
  SubmitBody,
  WaitQuery,
} from './submission.dto';

const KEY_HEADER = {
  name: 'Idempotency-Key',
  required: false,
  description: 'Repeating a request with the same key gives the same build.',
};

export const originOf = (caller: Caller, request: FastifyRequest): RequestOrigin => ({
  caller,
  requestId: request.id,
  idempotencyKey: parseInput(idempotencyKey, request.headers['idempotency-key'], 'Idempotency-Key'),
});

/**
 * The routes that submit, read and change builds. A submission goes on to `BuildsService`, `SubmissionBatcher` and
 * `SubmissionWriter`.
 */
@ApiTags('builds')
@Controller('api/v1/builds')
export class BuildsApi {
  constructor(
    private readonly buildsService: BuildsService,
    private readonly bulk: BulkCanceller,
    private readonly responses: BuildResponses,
  ) {}

  /** A build records who submitted it, so the audit trail need not. */
  @Post()
  @ApiHeader(KEY_HEADER)
  @Route({
    id: 'build.submit',
    access: 'submitter',
    summary: 'Submit a build',
    status: 202,
    answers: BuildDto,
    audited: false,
  })
  async submit(
    @CurrentCaller() caller: Caller,
    @Body() body: SubmitBody,
    @Req() request: FastifyRequest,
    @Res({ passthrough: true }) reply: FastifyReply,
  ) {
    return this.accepted(await this.buildsService.submit(originOf(caller, request), body), reply);
  }

  @Get()
  @Route({ id: 'build.list', access: 'viewer', summary: 'List builds, newest first', answers: BuildPage })
  list(@CurrentCaller() { tenant }: Caller, @Query() query: BuildQuery) {
    return this.responses.list(tenant, query);
  }

  @Get(':id')
  @Route({ id: 'build.get', access: 'viewer', summary: 'Read a build, or wait for its end', answers: BuildDto })
  get(@CurrentCaller() { tenant }: Caller, @Param() { id }: IdPath, @Query() { wait }: WaitQuery) {
    return this.responses.get(tenant, id, wait);
  }

  @Post(':id/cancel')
  @Route({
    id: 'build.cancel',
    access: 'submitter',
    summary: 'Cancel a waiting, starting or running build',
    answers: BuildDto,
  })
  async cancel(@CurrentCaller() caller: Caller, @Param() { id }: IdPath) {
    return this.responses.show(await this.buildsService.cancel(caller, id));
  }

  @Post('cancel')
  @Route({
    id: 'build.cancelMany',
    access: 'submitter',
    summary: 'Cancel the builds that a filter finds',
    answers: CancelledDto,
  })
  cancelMany(@CurrentCaller() caller: Caller, @Body() body: CancelBody) {
    return this.bulk.cancel(caller, body);
  }

  @Post(':id/priority')
  @Route({
    id: 'build.prioritize',
    access: 'submitter',
    summary: "Change a waiting build's priority",
    answers: BuildDto,
  })
  async prioritize(@CurrentCaller() caller: Caller, @Param() { id }: IdPath, @Body() { priority }: PriorityBody) {
    return this.responses.show(await this.buildsService.prioritize(caller, id, priority));
  }

  @Post(':id/rebuild')
  @ApiBody({ type: RebuildBody, required: false })
  @ApiHeader(KEY_HEADER)
  @Route({
    id: 'build.rebuild',
    access: 'submitter',
    summary: 'Submit a new build with the values that this one ran with',
    status: 202,
    answers: BuildDto,
    audited: false,
  })
  async rebuild(
    @CurrentCaller() caller: Caller,
    @Param() { id }: IdPath,
    @Body() body: RebuildBody,
    @Req() request: FastifyRequest,
    @Res({ passthrough: true }) reply: FastifyReply,
  ) {
    return this.accepted(await this.buildsService.rebuild(originOf(caller, request), id, body), reply);
  }

  @Post(':id/settle')
  @Route({
    id: 'build.settle',
    access: 'admin',
    summary: 'Say what became of a build whose fate is unknown',
    answers: BuildDto,
  })
  async settle(@CurrentCaller() caller: Caller, @Param() { id }: IdPath, @Body() body: SettleBody) {
    return this.responses.show(await this.buildsService.settle(caller, id, body));
  }

  private accepted({ build, replayed }: AcceptedBuild, reply: FastifyReply): Promise<BuildDto> {
    void reply.headers({ location: `/api/v1/builds/${build.id}`, ...(replayed && { 'idempotent-replayed': 'true' }) });
    return this.responses.show(build);
  }
}
