import { Body, Controller, Get, Post, Put } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import { dtoOf } from '../gateway/dto';
import { PlanDto, planOf } from '../gateway/plan';
import { Route } from '../gateway/route';
import { Rulebook } from '../queue/rulebook';
import { settingsInput, settingsShown } from '../queue/rules';

export class SchedulingBody extends dtoOf(settingsInput.meta({ example: { warmUp: 2, longAfter: '20m' } })) {}
export class SchedulingDto extends dtoOf(settingsShown) {}

@ApiTags('scheduling')
@Controller('api/v1/scheduling')
export class SchedulingApi {
  constructor(private readonly rulebook: Rulebook) {}

  @Get()
  @Route({
    id: 'scheduling.get',
    access: 'viewer',
    summary: "Read the fleet's scheduling settings",
    answers: SchedulingDto,
  })
  async get(): Promise<SchedulingDto> {
    return (await this.rulebook.read()).settings;
  }

  @Put()
  @Route({
    id: 'scheduling.save',
    access: 'operator',
    summary: "Replace the fleet's scheduling settings",
    answers: SchedulingDto,
  })
  async save(@Body() body: SchedulingBody): Promise<SchedulingDto> {
    await this.rulebook.save(body);
    return body;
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
    return planOf({ ...(await this.get()) }, { ...body });
  }
}
