import { Readable } from 'node:stream';
import { Controller, Get, Param, Post, Query, Req, Res } from '@nestjs/common';
import { RouteConfig } from '@nestjs/platform-fastify';
import { ApiBody, ApiConsumes, ApiTags } from '@nestjs/swagger';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { z } from 'zod';
import { type Caller, CurrentCaller } from '../../gateway/http/caller';
import { dtoOf } from '../../gateway/http/dto';
import { wholeNumber } from '../../gateway/http/fields';
import { Problem } from '../../gateway/http/problem';
import { Route } from '../../gateway/http/route';
import { streamUpload, UPLOAD, UPLOAD_TYPE } from '../../gateway/http/upload';
import { prepareDownload } from '../artifacts/prepare-download';
import { filesOf, storedFile } from '../lifecycle/build-files';
import { BuildsRepository } from '../lifecycle/builds.repository';
import { fileName } from './file-name';
import { overFileLimit, UploadsService } from './uploads.service';

export class UploadDto extends dtoOf(storedFile) {}
class UploadLimitDto extends dtoOf(z.object({ bytes: z.number().describe('For all files of a build together.') })) {}
class UploadQuery extends dtoOf(z.strictObject({ name: fileName.describe('The name that the build sees.') })) {}
class BuildFilePath extends dtoOf(z.object({ id: wholeNumber(1), parameter: z.string().max(255) })) {}

/** Takes the files for file parameters, and gives them back. */
@ApiTags('builds')
@Controller('api/v1')
export class FilesApi {
  constructor(
    private readonly uploads: UploadsService,
    private readonly builds: BuildsRepository,
  ) {}

  /** The build that uses the file records who submitted it, so the audit trail need not. */
  @Post('uploads')
  @RouteConfig(UPLOAD)
  @ApiConsumes(UPLOAD_TYPE)
  @ApiBody({ schema: { type: 'string', format: 'binary' } })
  @Route({
    id: 'upload.create',
    access: 'submitter',
    summary: "Upload a file for a build's file parameter",
    note: 'Give its id under `files` of a build within a day. Sending it again is safe.',
    status: 201,
    answers: UploadDto,
    audited: false,
  })
  upload(
    @CurrentCaller() { tenant }: Caller,
    @Query() { name }: UploadQuery,
    @Req() request: FastifyRequest,
  ): Promise<UploadDto> {
    if (Number(request.headers['content-length']) > this.uploads.limit) throw overFileLimit(this.uploads.limit);
    return this.uploads.store(tenant, name, streamUpload(request));
  }

  @Get('uploads/limit')
  @Route({
    id: 'upload.limit',
    access: 'viewer',
    summary: "Read the limit on a build's files",
    answers: UploadLimitDto,
  })
  limit(): UploadLimitDto {
    return { bytes: this.uploads.limit };
  }

  @Get('builds/:id/files/:parameter')
  @Route({ id: 'build.file', access: 'viewer', summary: "Download a build's file parameter", answers: UPLOAD_TYPE })
  async download(
    @CurrentCaller() { tenant }: Caller,
    @Param() { id, parameter }: BuildFilePath,
    @Res() reply: FastifyReply,
  ) {
    const file = new Map(Object.entries(filesOf(await this.builds.findOrFail(id, tenant)))).get(parameter);
    if (!file) throw Problem.notFound(`file for the parameter "${parameter}" of build ${id}`);
    const body = Readable.from(this.uploads.read(file), { objectMode: false });
    await reply.send(prepareDownload(reply, file.name || parameter, { ...file, body }));
  }
}
