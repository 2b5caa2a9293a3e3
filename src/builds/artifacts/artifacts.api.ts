import { Controller, Get, Param, Post, Res } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import type { FastifyReply } from 'fastify';
import { type Caller, CurrentCaller } from '../../gateway/http/caller';
import { IdPath } from '../../gateway/http/fields';
import { Route } from '../../gateway/http/route';
import { ArtifactCopyDto, ArtifactPage, ArtifactPath } from './artifacts.dto';
import { ArtifactsService } from './artifacts.service';
import { prepareDownload } from './prepare-download';
import { TransferRequests } from './transfer/transfer-requests';

@ApiTags('builds')
@Controller('api/v1/builds/:id/artifacts')
export class ArtifactsApi {
  constructor(
    private readonly artifacts: ArtifactsService,
    private readonly requests: TransferRequests,
  ) {}

  @Get()
  @Route({
    id: 'build.artifacts',
    access: 'viewer',
    summary: "List a build's artifacts, and how far they are copied",
    answers: ArtifactPage,
    asksController: true,
  })
  list(@CurrentCaller() { tenant }: Caller, @Param() { id }: IdPath): Promise<ArtifactPage> {
    return this.artifacts.list(tenant, id);
  }

  @Post('copy')
  @Route({
    id: 'build.copyArtifacts',
    access: 'admin',
    summary: "Copy those of a build's artifacts that the store lacks",
    status: 202,
    answers: ArtifactCopyDto,
  })
  async copy(@CurrentCaller() { tenant }: Caller, @Param() { id }: IdPath): Promise<ArtifactCopyDto> {
    await this.requests.requestAgain(tenant, id);
    return this.artifacts.progress(tenant, id);
  }

  @Get(':path')
  @Route({
    id: 'build.artifact',
    access: 'viewer',
    summary: 'Download an artifact',
    answers: 'application/octet-stream',
  })
  async download(@CurrentCaller() { tenant }: Caller, @Param() { id, path }: ArtifactPath, @Res() reply: FastifyReply) {
    await reply.send(prepareDownload(reply, path, await this.artifacts.open(tenant, id, path)));
  }
}
