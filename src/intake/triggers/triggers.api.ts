import { Body, Controller, Get, Param, Post, Put, Req } from '@nestjs/common';
import { RouteConfig } from '@nestjs/platform-fastify';
import { ApiTags } from '@nestjs/swagger';
import type { FastifyRequest } from 'fastify';
import { type Caller, CurrentCaller } from '../../gateway/http/caller';
import { Route } from '../../gateway/http/route';
import { verbatim } from '../../gateway/http/upload';
import { JobEditor } from '../../jobs/job-editor';
import { JobPath } from '../../jobs/jobs.dto';
import { JobsService } from '../../jobs/jobs.service';
import { Clock } from '../../platform/database/clock';
import type { PushDelivery } from './git-hosts';
import { PushSecretsService } from './push-secrets.service';
import { PushTrigger } from './push-trigger';
import { TimeZonesService } from './time-zones.service';
import { TriggerViews } from './trigger-views';
import {
  PushDto,
  PushPath,
  PushSecretBody,
  PushSecretDto,
  SwitchBody,
  TimeZoneBody,
  TimeZoneDto,
  TriggersDto,
} from './triggers.dto';

/** The most that GitHub sends. */
const PUSH_LIMIT_MB = 25;

function deliveryOf({ headers, body: given }: FastifyRequest, now: Date): PushDelivery {
  const body = Buffer.isBuffer(given) ? given : Buffer.alloc(0);
  const isForm = /^application\/x-www-form-urlencoded/i.test(headers['content-type'] ?? '');
  return { header: (name) => String(headers[name] ?? ''), body, isForm, now };
}

/** The routes for jobs' triggers, the timers' time zone, and git hosts' pushes. */
@ApiTags('triggers')
@Controller('api/v1')
export class TriggersApi {
  constructor(
    private readonly views: TriggerViews,
    private readonly editor: JobEditor,
    private readonly pushTrigger: PushTrigger,
    private readonly secrets: PushSecretsService,
    private readonly jobs: JobsService,
    private readonly zones: TimeZonesService,
    private readonly clock: Clock,
  ) {}

  @Get('jobs/:name/triggers')
  @Route({
    id: 'job.triggers',
    access: 'viewer',
    summary: "Read a job's triggers and next ticks",
    answers: TriggersDto,
  })
  show(@CurrentCaller() { tenant }: Caller, @Param() { name }: JobPath) {
    return this.views.show(tenant, name);
  }

  @Put('jobs/:name/triggers')
  @Route({
    id: 'job.switchTriggers',
    access: 'admin',
    summary: "Switch a job's triggers on or off, or set its time zone",
    answers: TriggersDto,
  })
  async switch(@CurrentCaller() { tenant }: Caller, @Param() { name }: JobPath, @Body() { on, timeZone }: SwitchBody) {
    if (timeZone !== undefined) await this.zones.setOwnZone((await this.jobs.find(tenant, name)).id, timeZone);
    if (on !== undefined) await this.editor.setTriggers(tenant, name, on);
    return this.views.show(tenant, name);
  }

  @Get('time-zone')
  @Route({ id: 'time-zone.get', access: 'viewer', summary: "Read the fleet's zone for timers", answers: TimeZoneDto })
  async timeZone(): Promise<TimeZoneDto> {
    return { timeZone: await this.zones.fleetZone() };
  }

  @Put('time-zone')
  @Route({
    id: 'time-zone.set',
    access: 'operator',
    summary: "Set the fleet's zone for timers",
    note: 'It holds for timers without a TZ= line, in jobs that have no zone of their own.',
    answers: TimeZoneDto,
  })
  async setTimeZone(@Body() { timeZone }: TimeZoneBody): Promise<TimeZoneDto> {
    await this.zones.setFleetZone(timeZone);
    return { timeZone };
  }

  /** A push's builds record their cause, so the audit trail need not. */
  @Post('pushes/:tenant')
  @RouteConfig(verbatim(PUSH_LIMIT_MB))
  @Route({
    id: 'push.receive',
    access: 'open',
    summary: 'For GitHub, GitLab, Gitea and Gitee: tell of a push',
    note: "The webhook must have the tenant's push secret.",
    answers: PushDto,
    audited: false,
  })
  receive(@Param() { tenant }: PushPath, @Req() request: FastifyRequest) {
    return this.pushTrigger.receive(tenant, deliveryOf(request, this.clock.now()), request.id);
  }

  @Get('push-secret')
  @Route({
    id: 'push-secret.get',
    access: 'admin',
    summary: "Read the tenant's address for pushes, and whether it has a secret",
    answers: PushSecretDto,
  })
  secret(@CurrentCaller() { tenant }: Caller) {
    return this.secrets.show(tenant);
  }

  @Post('push-secret')
  @Route({
    id: 'push-secret.set',
    access: 'admin',
    summary: "Set the tenant's secret for pushes",
    answers: PushSecretDto,
  })
  setSecret(@CurrentCaller() { tenant }: Caller, @Body() body: PushSecretBody) {
    return this.secrets.set(tenant, body);
  }
}
