import { Controller, Delete, Get, Param, Post, Query, Req } from '@nestjs/common';
import { RouteConfig } from '@nestjs/platform-fastify';
import { ApiBody, ApiConsumes, ApiTags } from '@nestjs/swagger';
import type { FastifyRequest } from 'fastify';
import { z } from 'zod';
import { requiresInput } from '../../../fleet/capabilities/capabilities';
import { meetsNeed } from '../../../fleet/capabilities/needs';
import { FleetService } from '../../../fleet/controllers/fleet.service';
import { type Caller, CurrentCaller } from '../../../gateway/http/caller';
import { dtoOf } from '../../../gateway/http/dto';
import { time } from '../../../gateway/http/fields';
import { pageSchema } from '../../../gateway/http/paging';
import { Route } from '../../../gateway/http/route';
import { readUpload, UPLOAD } from '../../../gateway/http/upload';
import { compareVersionNumbers } from '../../../jenkins/client/plugin-file';
import { groupBy } from '../../../platform/util/group-by';
import { sha256Text } from '../operations.dto';
import type { PluginFile } from './plugin-file.entity';
import { PluginFilesService } from './plugin-files.service';

const MAX_UPLOAD_MB = 128;

class PluginQuery extends dtoOf(
  z.strictObject({
    drift: z.stringbool().default(false).describe('Only those that differ between controllers.'),
    labels: requiresInput.shape.labels.describe('Only the controllers that match a label expression.'),
  }),
) {}

export class PluginPage extends dtoOf(
  pageSchema(
    z.object({
      name: z.string(),
      drift: z.boolean(),
      versions: z.array(z.object({ version: z.string(), controllers: z.array(z.string()) })).describe('Newest first.'),
      missing: z.array(z.string()).describe('The controllers on which it is not active.'),
    }),
  ).extend({ unknown: z.array(z.string()).describe("The controllers whose plugins can't be read.") }),
) {}

const file = z.object({
  sha256: z.string(),
  name: z.string(),
  version: z.string(),
  requiredCore: z.string().nullable(),
  size: z.number(),
  uploadedBy: z.string(),
  uploadedAt: time,
});
export class PluginFileDto extends dtoOf(file) {}
export class PluginFilePage extends dtoOf(pageSchema(file)) {}
class FilePath extends dtoOf(z.object({ sha256: sha256Text })) {}

const showFile = (it: PluginFile): PluginFileDto => ({ ...it, uploadedAt: it.uploadedAt.toISOString() });

/** Lists the plugins across the fleet, and takes uploaded plugin files. */
@ApiTags('maintenance')
@Controller('api/v1/plugins')
export class PluginsApi {
  constructor(
    private readonly fleet: FleetService,
    private readonly files: PluginFilesService,
  ) {}

  @Get()
  @Route({
    id: 'plugin.list',
    access: 'viewer',
    summary: 'List the plugins across the fleet, and where they differ',
    answers: PluginPage,
  })
  async list(@Query() { drift, labels }: PluginQuery): Promise<PluginPage> {
    const fleet = (await this.fleet.readAll()).filter(
      ({ capabilities }) => !labels || meetsNeed(capabilities, { kind: 'labels', expression: labels }),
    );
    const seen = fleet.filter(({ plugins }) => plugins).map(({ name }) => name);
    const installs = fleet.flatMap(({ name: controller, plugins }) =>
      Object.entries(plugins ?? {}).map(([name, version]) => ({ name, version, controller })),
    );
    const items = [...groupBy(installs, ({ name }) => name)].map(([name, own]) => {
      const versions = [...groupBy(own, ({ version }) => version)]
        .map(([version, alike]) => ({ version, controllers: alike.map(({ controller }) => controller) }))
        .sort((a, b) => compareVersionNumbers(b.version, a.version));
      const having = new Set(own.map(({ controller }) => controller));
      const missing = seen.filter((controller) => !having.has(controller));
      return { name, drift: versions.length > 1 || missing.length > 0, versions, missing };
    });
    return {
      items: items.filter((it) => it.drift || !drift).sort((a, b) => (a.name < b.name ? -1 : 1)),
      unknown: fleet.filter(({ plugins }) => !plugins).map(({ name }) => name),
      nextCursor: null,
    };
  }

  @Get('files')
  @Route({ id: 'plugin.files', access: 'operator', summary: 'List the uploaded plugin files', answers: PluginFilePage })
  async listFiles(): Promise<PluginFilePage> {
    return { items: (await this.files.list()).map(showFile), nextCursor: null };
  }

  @Post('files')
  @RouteConfig(UPLOAD)
  @ApiConsumes('application/octet-stream')
  @ApiBody({ schema: { type: 'string', format: 'binary' }, description: `An .hpi of at most ${MAX_UPLOAD_MB} MB.` })
  @Route({
    id: 'plugin.upload',
    access: 'operator',
    summary: 'Upload a plugin file, to be installed later',
    status: 201,
    answers: PluginFileDto,
  })
  async upload(@CurrentCaller() { name }: Caller, @Req() request: FastifyRequest): Promise<PluginFileDto> {
    return showFile(await this.files.add(await readUpload(request, MAX_UPLOAD_MB), name));
  }

  @Delete('files/:sha256')
  @Route({ id: 'plugin.deleteFile', access: 'operator', summary: 'Delete an uploaded plugin file', status: 204 })
  deleteFile(@Param() { sha256 }: FilePath) {
    return this.files.remove(sha256);
  }
}
