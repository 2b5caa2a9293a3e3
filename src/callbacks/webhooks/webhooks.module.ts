import { Module } from '@nestjs/common';
import { WebhookAddressPolicy } from './webhook-address-policy';
import { WebhookDeliverer } from './webhook-deliverer';
import { DeliveriesService } from './deliveries.service';
import { WebhookOutbox } from './webhook-outbox';
import { SigningKeysService } from './signing-keys.service';
import { WebhookSender } from './webhook-sender';
import { WebhooksService } from './webhooks.service';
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
