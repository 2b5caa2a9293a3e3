import { Body, Controller, Get, Param, Post } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import { controllerUnavailable } from '../../fleet/controllers/controller-unavailable';
import type { Controller as FleetController } from '../../fleet/controllers/controller.entity';
import { FleetService } from '../../fleet/controllers/fleet.service';
import { AffectedTenants, type Caller, CurrentCaller } from '../../gateway/http/caller';
import { NamePath } from '../../gateway/http/fields';
import { Problem } from '../../gateway/http/problem';
import { Route } from '../../gateway/http/route';
import { JenkinsError } from '../../jenkins/jenkins-error';
import { CopyReleaser } from './copy-releaser';
import { AdoptBody, CopyPage, MoveDto, ReleaseBody, ReleasedDto } from './import.dto';
import { ImportsService } from './imports.service';
import { JobAdopter } from './job-adopter';

/** The routes that list, adopt and release our copies of jobs on a controller. */
@ApiTags('migration')
@Controller('api/v1/controllers/:name')
export class CopiesApi {
  constructor(
    private readonly fleet: FleetService,
    private readonly imports: ImportsService,
    private readonly jobAdopter: JobAdopter,
    private readonly copyReleaser: CopyReleaser,
  ) {}

  @Get('copies')
  @Route({
    id: 'controller.copies',
    access: 'operator',
    summary: 'List the jobs on it that are ours',
    answers: CopyPage,
    asksController: true,
  })
  copies(@Param() { name }: NamePath) {
    return this.withController(name, (controller) => this.copyReleaser.listCopies(controller));
  }

  @Post('adopt')
  @Route({
    id: 'controller.adopt',
    access: 'operator',
    summary: 'Take over its own job in place, with its history and workspaces',
    note: 'The job must have been cut over from this controller.',
    answers: MoveDto,
  })
  async adopt(
    @CurrentCaller() caller: Caller,
    @Param() { name }: NamePath,
    @Body() { job, tenant = caller.tenant }: AdoptBody,
    @AffectedTenants() concerned: Map<string, object>,
  ) {
    await this.withController(name, async (controller) =>
      this.jobAdopter.adopt(controller, await this.imports.findOrFail(tenant, job)),
    );
    concerned.set(tenant, { job });
    return this.imports.get(tenant, job);
  }

  @Post('release')
  @Route({
    id: 'controller.release',
    access: 'operator',
    summary: 'Turn one of our copies on it into a plain job',
    note: 'The controller must be drained, or the job disabled.',
    answers: ReleasedDto,
  })
  async release(
    @Param() { name }: NamePath,
    @Body() body: ReleaseBody,
    @AffectedTenants() concerned: Map<string, object>,
  ) {
    const { tenant, ...released } = await this.withController(name, (controller) =>
      this.copyReleaser.release(controller, body),
    );
    if (tenant) concerned.set(tenant, body);
    return released;
  }

  private async withController<T>(name: string, work: (controller: FleetController) => Promise<T>): Promise<T> {
    try {
      return await work(await this.fleet.readByName(name));
    } catch (error) {
      if (!(error instanceof JenkinsError)) throw error;
      if (error.fromJenkins && !error.starting)
        throw new Problem(409, 'controller_refused', `The controller "${name}" refused (${error.message}).`);
      throw controllerUnavailable(name, error);
    }
  }
}
