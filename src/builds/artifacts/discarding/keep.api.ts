import { Controller, Delete, Param, Post } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import { type Caller, CurrentCaller } from '../../../gateway/http/caller';
import { IdPath } from '../../../gateway/http/fields';
import { Route } from '../../../gateway/http/route';
import { Database } from '../../../platform/database/database';
import { BuildPresenter } from '../../lifecycle/build-presenter';
import { BuildDto } from '../../lifecycle/builds.dto';
import { BuildsRepository } from '../../lifecycle/builds.repository';
import { KeptBuildsService } from './kept-builds.service';

@ApiTags('builds')
@Controller('api/v1/builds/:id/keep')
export class KeepApi {
  constructor(
    private readonly builds: BuildsRepository,
    private readonly presenter: BuildPresenter,
    private readonly keptBuilds: KeptBuildsService,
    private readonly database: Database,
  ) {}

  @Post()
  @Route({
    id: 'build.keep',
    access: 'submitter',
    summary: 'Keep a build for ever, with its log and its artifacts',
    answers: BuildDto,
  })
  keep(@CurrentCaller() { tenant }: Caller, @Param() { id }: IdPath) {
    return this.set(tenant, id, true);
  }

  /** As in Jenkins, this takes more rights than keeping: it can lead to a deletion. */
  @Delete()
  @Route({ id: 'build.unkeep', access: 'admin', summary: 'Stop keeping a build for ever', answers: BuildDto })
  unkeep(@CurrentCaller() { tenant }: Caller, @Param() { id }: IdPath) {
    return this.set(tenant, id, false);
  }

  private async set(tenant: string, id: number, keepForever: boolean): Promise<BuildDto | undefined> {
    const build = await this.builds.findOrFail(id, tenant);
    await this.keptBuilds.setKeepForever(id, keepForever);
    return (await this.presenter.show(this.database, [{ ...build, keepForever }]))[0];
  }
}
