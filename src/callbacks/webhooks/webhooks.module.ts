import { Module } from '@nestjs/common';
import { DeliveriesRepository } from './deliveries.repository';
import { DeliveriesService } from './deliveries.service';
import { SigningKeysService } from './signing-keys.service';
import { WebhookAddressPolicy } from './webhook-address-policy';
import { WebhookDeliverer } from './webhook-deliverer';
import { WebhookOutbox } from './webhook-outbox';
import { WebhookSender } from './webhook-sender';
import { WebhooksApi } from './webhooks.api';
import { WebhooksService } from './webhooks.service';

@Module({
  controllers: [WebhooksApi],
  providers: [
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
