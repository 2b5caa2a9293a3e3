import { Controller, Get, Param, Post } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import { z } from 'zod';
import { meetsAllNeeds } from '../../../fleet/capabilities/needs';
import { controllerUnavailable } from '../../../fleet/controllers/controller-unavailable';
import { ControllerViews } from '../../../fleet/controllers/controller-views';
import { servesTenant } from '../../../fleet/controllers/controller.entity';
import { ControllerDto } from '../../../fleet/controllers/controllers.dto';
import { FleetService } from '../../../fleet/controllers/fleet.service';
import { type Caller, CurrentCaller } from '../../../gateway/http/caller';
import { dtoOf } from '../../../gateway/http/dto';
import { NamePath } from '../../../gateway/http/fields';
import { Route } from '../../../gateway/http/route';
import { JenkinsError } from '../../../jenkins/jenkins-error';
import {
  isTooSmall,
  missingCredentials,
  missingInstallations,
  missingPlugins,
  needsOfBuild,
  pluginsOf,
  usesOf,
} from '../../../jobs/controller-fit';
import { JobPath } from '../../../jobs/jobs.dto';
import { JobsService } from '../../../jobs/jobs.service';
import { missingStepLabels, whyNodeIsUnfit } from '../../../jobs/node-fit';
import { JobVersionsService } from '../../../jobs/versions/job-versions.service';
import { InventoryReader } from './inventory-reader';

const prerequisites = z.object({
  plugins: z.array(z.string()),
  credentials: z.array(z.string()),
  installations: z.array(z.object({ kind: z.string().nullable().describe('Null for any.'), name: z.string() })),
});

export class ReadinessDto extends dtoOf(
  z.object({
    job: z.string(),
    needs: prerequisites,
    controllers: z.array(
      z.object({
        controller: z.string(),
        matches: z
          .boolean()
          .describe("It meets the job's requirements, has executors for its slots, and takes its tenant's builds."),
        ready: z.boolean().describe('It lacks nothing, as far as can be seen.'),
        lacks: prerequisites,
        unchecked: z.array(prerequisites.keyof()).describe('What the job needs, and our user may not see there.'),
      }),
    ),
  }),
) {}

/** Compares what a job needs with each controller's inventory, and reads an inventory again on request. */
@ApiTags('maintenance')
@Controller('api/v1')
export class ReadinessApi {
  constructor(
    private readonly fleet: FleetService,
    private readonly views: ControllerViews,
    private readonly jobs: JobsService,
    private readonly versions: JobVersionsService,
    private readonly inventoryReader: InventoryReader,
  ) {}

  @Get('jobs/:name/readiness')
  @Route({
    id: 'job.readiness',
    access: 'viewer',
    summary: 'Say which plugins, credentials and tool installations a job needs, and who lacks them',
    answers: ReadinessDto,
  })
  async readiness(@CurrentCaller() { tenant }: Caller, @Param() { name }: JobPath): Promise<ReadinessDto> {
    const job = await this.jobs.find(tenant, name);
    const subject = { job, version: await this.versions.get(job.versionId) };
    const needs = { plugins: [...new Set(pluginsOf(subject))], ...usesOf(subject.version) };
    const required = needsOfBuild(subject.version);
    const controllers = (await this.fleet.readAll()).map((controller) => {
      const lacks = {
        plugins: missingPlugins(controller, subject),
        credentials: missingCredentials(controller, subject),
        installations: missingInstallations(controller, subject),
      };
      const isSeen = (field: string) => (field === 'plugins' ? controller.plugins : controller.inventory);
      return {
        controller: controller.name,
        matches:
          controller.approved &&
          servesTenant(controller, tenant) &&
          meetsAllNeeds(controller.capabilities, required) &&
          missingStepLabels(controller, subject).length === 0 &&
          !whyNodeIsUnfit(controller, { ...subject, needs: required }) &&
          !isTooSmall(controller, subject.version),
        ready: Object.values(lacks).flat().length === 0,
        lacks,
        unchecked: prerequisites.keyof().options.filter((field) => needs[field].length > 0 && !isSeen(field)),
      };
    });
    return { job: job.name, needs, controllers };
  }

  @Post('controllers/:name/refresh')
  @Route({
    id: 'controller.refresh',
    access: 'operator',
    summary: 'Read its plugins, credential ids, tool installations and free space now',
    answers: ControllerDto,
  })
  async refresh(@CurrentCaller() caller: Caller, @Param() { name }: NamePath) {
    await this.inventoryReader.refresh(await this.fleet.readByName(name)).catch((error: unknown) => {
      if (!(error instanceof JenkinsError)) throw error;
      throw controllerUnavailable(name, error);
    });
    return this.views.get(caller, name);
  }
}
