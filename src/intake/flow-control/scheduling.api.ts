import { Body, Controller, Get, Post, Put } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import { z } from 'zod';
import { dtoOf } from '../../gateway/http/dto';
import { PlanDto, planOf } from '../../gateway/http/plan';
import { etagShown, type Precondition, Preconditions } from '../../gateway/http/precondition';
import { Route } from '../../gateway/http/route';
import {
  type SchedulingSettings,
  schedulingSettingsEtag,
  schedulingSettingsInput,
  schedulingSettingsShown,
} from '../../queue/scheduling-config';
import { SchedulingConfigService } from '../../queue/scheduling-config.service';

export class SchedulingBody extends dtoOf(
  schedulingSettingsInput
    .extend({ etag: z.string().optional().describe('Ignored, so that what was read can be sent back.') })
    .meta({ example: { warmUp: 2, longAfter: '20m' } }),
) {}
export class SchedulingDto extends dtoOf(schedulingSettingsShown.extend({ etag: etagShown })) {}

const withoutEtag = (body: SchedulingBody): SchedulingSettings => schedulingSettingsShown.parse(body);
const show = (settings: SchedulingSettings): SchedulingDto => ({ ...settings, etag: schedulingSettingsEtag(settings) });

/** Reads and replaces the fleet's scheduling settings. */
@ApiTags('scheduling')
@Controller('api/v1/scheduling')
export class SchedulingApi {
  constructor(private readonly schedulingConfig: SchedulingConfigService) {}

  @Get()
  @Route({
    id: 'scheduling.get',
    access: 'viewer',
    summary: "Read the fleet's scheduling settings",
    answers: SchedulingDto,
  })
  async get(): Promise<SchedulingDto> {
    return show((await this.schedulingConfig.read()).settings);
  }

  @Put()
  @Route({
    id: 'scheduling.save',
    access: 'operator',
    summary: "Replace the fleet's scheduling settings",
    answers: SchedulingDto,
    conditional: true,
  })
  async save(@Body() body: SchedulingBody, @Preconditions() expected: Precondition): Promise<SchedulingDto> {
    const settings = withoutEtag(body);
    await this.schedulingConfig.saveSettings(settings, expected);
    return show(settings);
  }

  @Post('plan')
  @Route({
    id: 'scheduling.plan',
    access: 'operator',
    summary: 'Show what saving would change',
    answers: PlanDto,
    audited: false,
  })
  async plan(@Body() body: SchedulingBody): Promise<PlanDto> {
    return planOf({ ...(await this.get()) }, withoutEtag(body));
  }
}
