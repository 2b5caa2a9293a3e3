import { Body, Controller, Get, Post, Put } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import { dtoOf } from '../gateway/http/dto';
import { PlanDto, planOf } from '../gateway/http/plan';
import { type Precondition, Preconditions } from '../gateway/http/precondition';
import { Route } from '../gateway/http/route';
import { fleetSettingsAfter, fleetSettingsInput, fleetSettingsShown, withEtag } from './controllers/fleet-settings';
import { FleetService } from './controllers/fleet.service';

export class FleetBody extends dtoOf(
  fleetSettingsInput.meta({ example: { cleanBelow: '15%', keepWorkspaces: '7d' } }),
) {}
export class FleetDto extends dtoOf(fleetSettingsShown) {}

/** The routes for the fleet's settings. */
@ApiTags('maintenance')
@Controller('api/v1/fleet')
export class FleetSettingsApi {
  constructor(private readonly fleet: FleetService) {}

  @Get()
  @Route({
    id: 'fleet.get',
    access: 'operator',
    summary: 'Read the settings for enrolment, the hook and disks',
    answers: FleetDto,
  })
  async get(): Promise<FleetDto> {
    return withEtag(await this.fleet.settings());
  }

  @Put()
  @Route({
    id: 'fleet.save',
    access: 'operator',
    summary: 'Replace the settings for enrolment, the hook and disks',
    answers: FleetDto,
    conditional: true,
  })
  async save(@Body() body: FleetBody, @Preconditions() precondition: Precondition): Promise<FleetDto> {
    return withEtag(await this.fleet.saveSettings(body, precondition));
  }

  @Post('plan')
  @Route({
    id: 'fleet.plan',
    access: 'operator',
    summary: 'Show what saving would change',
    answers: PlanDto,
    audited: false,
  })
  async plan(@Body() body: FleetBody): Promise<PlanDto> {
    const before = await this.fleet.settings();
    return planOf({ ...before }, { ...fleetSettingsAfter(body, before) });
  }
}
