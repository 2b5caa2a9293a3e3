import { z } from 'zod';
import { dtoOf } from '../../gateway/http/dto';
import { STANDBY_STATES } from './standby-state';

export class StandbyDto extends dtoOf(
  z.object({
    state: z.enum(STANDBY_STATES).nullable().describe('Null unless the scheduler is on standby.'),
    reason: z.string().nullable(),
    cure: z.string().nullable(),
    otherSeenAt: z.string().nullable().describe('When another installation last did something on a controller.'),
    otherSeenOn: z.string().nullable().describe('That controller. Only operators see it.'),
  }),
) {}

export class TakeOverBody extends dtoOf(
  z
    .strictObject({
      force: z.boolean().default(false).describe('Even though the other installation has only just been seen at work.'),
    })
    .meta({ example: {} }),
) {}
