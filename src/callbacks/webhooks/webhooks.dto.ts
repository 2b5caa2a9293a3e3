import { z } from 'zod';
import { dtoOf } from '../../gateway/http/dto';
import { duration, httpUrl, plainName, time, wholeNumber } from '../../gateway/http/fields';
import { idPaging, pageSchema } from '../../gateway/http/paging';
import { etagShown } from '../../gateway/http/precondition';
import { DELIVERY_STATUSES } from './delivery.entity';
import { WEBHOOK_SECRET_PATTERN, WEBHOOK_SECRET_RULE } from './standard-webhooks';

// Requests and answers of the routes for webhooks and deliveries.

export const WEBHOOK_EVENT_TYPES = [
  'build.started',
  'build.requeued',
  'build.succeeded',
  'build.unstable',
  'build.failed',
  'build.aborted',
  'build.lost',
  'build.expired',
  'build.error',
] as const;
export type WebhookEventType = (typeof WEBHOOK_EVENT_TYPES)[number];

const secret = z
  .string()
  .trim()
  .refine((text) => WEBHOOK_SECRET_PATTERN.test(text), WEBHOOK_SECRET_RULE)
  .optional()
  .describe('Left out, one is made and shown once.');

export class WebhookBody extends dtoOf(
  z
    .strictObject({
      url: httpUrl,
      events: z.array(z.enum(WEBHOOK_EVENT_TYPES)).max(50).default([]).describe('Empty for all.'),
      jobs: z
        .array(plainName)
        .max(200)
        .default([])
        .describe('Job names, or `folder/*` for all below a folder. Empty for all.'),
      secret,
    })
    .meta({ example: { url: 'https://example.com/hooks/builds', events: ['build.failed'] } }),
) {}

export class RotationBody extends dtoOf(
  z
    .strictObject({
      secret,
      overlap: z
        .union([z.literal(0), duration])
        .default(86_400)
        .describe('For how long messages are signed with the old secret too.'),
    })
    .meta({ example: { overlap: '24h' } }),
) {}

const shownOnce = z.string().optional().describe('Only when it was made by this request.');
const webhook = z.object({
  name: z.string(),
  url: z.string(),
  events: z.array(z.string()),
  jobs: z.array(z.string()),
  createdAt: time,
  etag: etagShown,
});
export class WebhookDto extends dtoOf(webhook.extend({ secret: shownOnce })) {}
export class WebhookPage extends dtoOf(pageSchema(webhook)) {}
export class RotationDto extends dtoOf(z.object({ secret: shownOnce, previousValidUntil: time.nullable() })) {}

export class DeliveryQuery extends dtoOf(
  z.strictObject({
    build: wholeNumber(1).optional(),
    webhook: plainName.optional(),
    status: z.enum(DELIVERY_STATUSES).optional(),
    ...idPaging,
  }),
) {}

const delivery = z.object({
  id: z.number(),
  buildId: z.number(),
  webhook: z.string().nullable().describe("Null for the build's callbackUrl, and for a webhook that was deleted."),
  url: z.string(),
  type: z.string(),
  sequence: z.number(),
  status: z.enum(DELIVERY_STATUSES),
  tries: z.number(),
  nextTryAt: time.nullable(),
  lastStatus: z.number().nullable(),
  lastError: z.string().nullable(),
  createdAt: time,
  deliveredAt: time.nullable(),
});
export class DeliveryDto extends dtoOf(delivery.extend({ payload: z.unknown().optional() })) {}
export class DeliveryPage extends dtoOf(pageSchema(delivery)) {}
