import { Body, Controller, Get, Post, Query } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import { BuildPage } from '../../builds/lifecycle/builds.dto';
import { AffectedTenants, type Caller, CurrentCaller } from '../../gateway/http/caller';
import { Route } from '../../gateway/http/route';
import { BuildResponses } from '../../intake/status/build-responses';
import { HeldBuildsService } from './held-builds.service';
import { DecidedDto, HeldChoice, HeldQuery, HeldReleaseBody } from './held.dto';

const note = 'For an admin of "default" who acts in no other tenant, it covers all tenants.';

/** Lists, releases and cancels the builds that are held after a restore. */
@ApiTags('queue')
@Controller('api/v1/queue/held')
export class HeldApi {
  constructor(
    private readonly held: HeldBuildsService,
    private readonly responses: BuildResponses,
  ) {}

  @Get()
  @Route({
    id: 'held.list',
    access: 'viewer',
    summary: 'List the builds that are held after a restore of the database, oldest first',
    note,
    answers: BuildPage,
  })
  async list(@CurrentCaller() caller: Caller, @Query() query: HeldQuery): Promise<BuildPage> {
    return this.responses.page(await this.held.list(caller, query), query.limit);
  }

  @Post('release')
  @Route({ id: 'held.release', access: 'admin', summary: 'Let held builds run', note, answers: DecidedDto })
  release(
    @CurrentCaller() caller: Caller,
    @Body() body: HeldReleaseBody,
    @AffectedTenants() affectedTenants: Map<string, object>,
  ) {
    return this.held.release(caller, body, affectedTenants);
  }

  @Post('cancel')
  @Route({ id: 'held.cancel', access: 'admin', summary: 'Cancel held builds', note, answers: DecidedDto })
  cancel(
    @CurrentCaller() caller: Caller,
    @Body() body: HeldChoice,
    @AffectedTenants() affectedTenants: Map<string, object>,
  ) {
    return this.held.cancel(caller, body, affectedTenants);
  }
}
