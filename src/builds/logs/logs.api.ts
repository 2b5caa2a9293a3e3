import { Readable } from 'node:stream';
import { Controller, Get, Param, Query, Res } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import type { FastifyReply } from 'fastify';
import { z } from 'zod';
import { type Caller, CurrentCaller } from '../../gateway/http/caller';
import { dtoOf } from '../../gateway/http/dto';
import { IdPath, wholeNumber } from '../../gateway/http/fields';
import { Route } from '../../gateway/http/route';
import { BuildsRepository } from '../lifecycle/builds.repository';
import { isFinal } from '../lifecycle/status';
import { LogPollRate } from './log-poll-rate';
import { checkLogKept, LogReader } from './log-reader';

class LogQuery extends dtoOf(
  z.strictObject({
    start: wholeNumber(0)
      .default(0)
      .describe("A byte offset: the last answer's X-Text-Size. Ask again while X-More-Data is true."),
    limit: wholeNumber(1).optional().describe('Bytes; up to three more are sent to finish a character.'),
  }),
) {}

@ApiTags('builds')
@Controller('api/v1/builds/:id')
export class LogsApi {
  constructor(
    private readonly builds: BuildsRepository,
    private readonly logs: LogReader,
    private readonly pollRate: LogPollRate,
  ) {}

  @Get('log')
  @Route({ id: 'build.log', access: 'viewer', summary: "Read or follow a build's log", answers: 'text/plain' })
  async log(
    @CurrentCaller() { tenant }: Caller,
    @Param() { id }: IdPath,
    @Query() { start, limit = Infinity }: LogQuery,
    @Res() reply: FastifyReply,
  ) {
    // The status is read before the size: a log is complete before its build ends.
    const build = await this.builds.findOrFail(id, tenant);
    checkLogKept(build);
    this.pollRate.markWatched(build);
    const size = await this.logs.size(id);
    const stop = await this.logs.boundary(id, start + limit, size);
    await reply
      .type('text/plain; charset=utf-8')
      .headers({ 'x-text-size': stop, 'x-more-data': String(!isFinal(build.status) || stop < size) })
      .send(Readable.from(this.logs.read(id, start, stop), { objectMode: false }));
  }
}
