import { Body, Controller, Delete, Get, Param, Post, Put, Query } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import { type Caller, CurrentCaller } from '../../gateway/http/caller';
import { IdPath, NamePath } from '../../gateway/http/fields';
import { NamePageQuery } from '../../gateway/http/paging';
import { PlanDto } from '../../gateway/http/plan';
import { type Precondition, Preconditions } from '../../gateway/http/precondition';
import { Route } from '../../gateway/http/route';
import { DeliveriesService } from './deliveries.service';
import {
  DeliveryDto,
  DeliveryPage,
  DeliveryQuery,
  RotationBody,
  RotationDto,
  WebhookBody,
  WebhookDto,
  WebhookPage,
} from './webhooks.dto';
import { WebhooksService } from './webhooks.service';

/** The routes for a tenant's webhooks and their deliveries. */
@ApiTags('webhooks')
@Controller('api/v1')
export class WebhooksApi {
  constructor(
    private readonly webhooks: WebhooksService,
    private readonly deliveries: DeliveriesService,
  ) {}

  @Get('webhooks')
  @Route({ id: 'webhook.list', access: 'admin', summary: "List the tenant's webhooks", answers: WebhookPage })
  list(@CurrentCaller() { tenant }: Caller, @Query() query: NamePageQuery) {
    return this.webhooks.list(tenant, query);
  }

  @Get('webhooks/:name')
  @Route({ id: 'webhook.get', access: 'admin', summary: 'Read a webhook', answers: WebhookDto })
  get(@CurrentCaller() { tenant }: Caller, @Param() { name }: NamePath) {
    return this.webhooks.get(tenant, name);
  }

  @Put('webhooks/:name')
  @Route({
    id: 'webhook.save',
    access: 'admin',
    summary: 'Subscribe to builds, or change a subscription',
    conditional: true,
    answers: WebhookDto,
  })
  save(
    @CurrentCaller() { tenant }: Caller,
    @Param() { name }: NamePath,
    @Body() body: WebhookBody,
    @Preconditions() expected: Precondition,
  ) {
    return this.webhooks.save(tenant, name, body, expected);
  }

  @Post('webhooks/:name/plan')
  @Route({
    id: 'webhook.plan',
    access: 'admin',
    summary: 'Show what saving would change',
    answers: PlanDto,
    audited: false,
  })
  plan(@CurrentCaller() { tenant }: Caller, @Param() { name }: NamePath, @Body() body: WebhookBody) {
    return this.webhooks.plan(tenant, name, body);
  }

  @Delete('webhooks/:name')
  @Route({
    id: 'webhook.delete',
    access: 'admin',
    summary: 'Delete a webhook; its pending deliveries fail',
    status: 204,
  })
  remove(@CurrentCaller() { tenant }: Caller, @Param() { name }: NamePath) {
    return this.webhooks.remove(tenant, name);
  }

  @Post('webhooks/:name/rotate')
  @Route({ id: 'webhook.rotate', access: 'admin', summary: "Replace a webhook's secret", answers: RotationDto })
  rotate(@CurrentCaller() { tenant }: Caller, @Param() { name }: NamePath, @Body() body: RotationBody) {
    return this.webhooks.rotate(tenant, name, body);
  }

  @Post('callback-secret/rotate')
  @Route({
    id: 'callback-secret.rotate',
    access: 'admin',
    summary: 'Take or replace the secret that signs messages to a callbackUrl',
    answers: RotationDto,
  })
  rotateCallbackSecret(@CurrentCaller() { tenant }: Caller, @Body() body: RotationBody) {
    return this.webhooks.rotate(tenant, null, body);
  }

  @Get('deliveries')
  @Route({ id: 'delivery.list', access: 'viewer', summary: 'List deliveries, newest first', answers: DeliveryPage })
  listDeliveries(@CurrentCaller() { tenant }: Caller, @Query() query: DeliveryQuery) {
    return this.deliveries.list(tenant, query);
  }

  @Get('deliveries/:id')
  @Route({ id: 'delivery.get', access: 'viewer', summary: 'Read a delivery with its payload', answers: DeliveryDto })
  getDelivery(@CurrentCaller() { tenant }: Caller, @Param() { id }: IdPath) {
    return this.deliveries.get(tenant, id);
  }

  @Post('deliveries/:id/resend')
  @Route({
    id: 'delivery.resend',
    access: 'submitter',
    summary: 'Send a delivery again',
    status: 202,
    answers: DeliveryDto,
  })
  resend(@CurrentCaller() { tenant }: Caller, @Param() { id }: IdPath) {
    return this.deliveries.resend(tenant, id);
  }
}
