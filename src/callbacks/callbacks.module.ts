import { Module } from '@nestjs/common';
import { WebhookAddressPolicy } from './address-policy';
import { WebhookDeliverer } from './courier';
import { DeliveriesService } from './deliveries';
import { WebhookOutbox } from './outbox';
import { SigningKeysService } from './signing-keys';
import { WebhookSender } from './webhook-sender';
import { WebhooksService } from './webhooks';
import { WebhooksApi } from './webhooks.api';

@Module({
  controllers: [WebhooksApi],
  providers: [
    WebhookAddressPolicy,
    WebhookDeliverer,
    DeliveriesService,
    WebhookOutbox,
    SigningKeysService,
    WebhooksService,
    WebhookSender,
  ],
  exports: [WebhookAddressPolicy, WebhookOutbox, WebhooksService],
})
export class WebhooksModule {}
