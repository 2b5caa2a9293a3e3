import { Body, Controller, Get, Post, Query } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import { refuseOnStandby } from '../../gateway/http/refuse-on-standby';
import { Route } from '../../gateway/http/route';
import { Standby } from '../../platform/leadership/standby';
import { AlertChannels } from './alert-channels';
import { AlertPage, AlertQuery, AlertTestBody, AlertTestDto } from './alerts.dto';
import { AlertsService } from './alerts.service';

/** The routes that list alerts and test the channels. */
@ApiTags('alerts')
@Controller('api/v1/alerts')
export class AlertsApi {
  constructor(
    private readonly alerts: AlertsService,
    private readonly channels: AlertChannels,
    private readonly standby: Standby,
  ) {}

  @Get()
  @Route({
    id: 'alert.list',
    access: 'operator',
    summary: 'List open and past alerts, newest first',
    answers: AlertPage,
  })
  list(@Query() query: AlertQuery) {
    return this.alerts.list(query);
  }

  @Post('test')
  @Route({
    id: 'alert.test',
    access: 'operator',
    summary: 'Send a test message, and say how each channel took it',
    answers: AlertTestDto,
  })
  test(@Body() { channel }: AlertTestBody) {
    refuseOnStandby(this.standby);
    return this.channels.test(channel);
  }
}
