import { Module } from '@nestjs/common';
import { DeliveriesRepository } from './deliveries.repository';
import { DeliveriesService } from './deliveries.service';
import { SigningKeysRepository } from './signing-keys.repository';
import { SigningKeysService } from './signing-keys.service';
import { WebhookAddressPolicy } from './webhook-address-policy';
import { WebhookDeliverer } from './webhook-deliverer';
import { WebhookOutbox } from './webhook-outbox';
import { WebhookSender } from './webhook-sender';
import { WebhooksApi } from './webhooks.api';
import { WebhooksRepository } from './webhooks.repository';
import { WebhooksService } from './webhooks.service';

/** Tells tenants of their builds' events, through an outbox. */
@Module({
  controllers: [WebhooksApi],
  providers: [
    WebhooksRepository,
    SigningKeysRepository,
    DeliveriesRepository,
    WebhookAddressPolicy,
    WebhookDeliverer,
    DeliveriesService,
    WebhookOutbox,
    SigningKeysService,
    WebhooksService,
    WebhookSender,
  ],
  exports: [DeliveriesRepository, WebhookAddressPolicy, WebhookOutbox, WebhooksService],
})
export class WebhooksModule {}
