import { z } from 'zod';
import { dtoOf } from '../../gateway/http/dto';
import { time } from '../../gateway/http/fields';
import { idPaging, pageSchema } from '../../gateway/http/paging';

// Requests and answers of the routes for alerts.

export const CHANNEL_NAMES = ['email', 'webhook', 'slack', 'dingtalk', 'wecom', 'feishu'] as const;
export type ChannelName = (typeof CHANNEL_NAMES)[number];

export class AlertQuery extends dtoOf(
  z.strictObject({
    state: z.enum(['open', 'closed']).optional(),
    kind: z.string().max(64).optional().describe('As controller.down.'),
    ...idPaging,
  }),
) {}

const notice = z.object({
  channel: z.enum(CHANNEL_NAMES),
  type: z.enum(['alert', 'all-clear']),
  status: z.enum(['pending', 'sent', 'failed']),
  tries: z.number(),
  lastError: z.string().nullable(),
  sentAt: time.nullable(),
});

const alert = z.object({
  id: z.number(),
  kind: z.string().describe('As controller.down.'),
  state: z.enum(['open', 'closed']),
  title: z.string(),
  detail: z.string().describe('What happened, and what it means for the builds.'),
  action: z.string().describe('What an operator does about it.'),
  allClear: z.string().nullable().describe('How it ended. Null while it is open, and for news such as a lost build.'),
  openedAt: time,
  closedAt: time.nullable(),
  notices: z.array(notice).describe('How far each channel has got with the alert and its all-clear.'),
});

export class AlertDto extends dtoOf(alert) {}
export class AlertPage extends dtoOf(pageSchema(alert)) {}

export class AlertTestBody extends dtoOf(
  z.strictObject({ channel: z.enum(CHANNEL_NAMES).optional().describe('Without it, every channel that is set up.') }),
) {}

export class AlertTestDto extends dtoOf(
  z.object({
    channels: z.array(z.object({ channel: z.enum(CHANNEL_NAMES), ok: z.boolean(), error: z.string().nullable() })),
  }),
) {}
