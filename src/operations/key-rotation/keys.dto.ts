import { z } from 'zod';
import { dtoOf } from '../../gateway/http/dto';
import { time } from '../../gateway/http/fields';

const keyId = z.string().describe('Tells one key from another without revealing it.');

export class KeysDto extends dtoOf(
  z.object({
    state: z
      .enum(['settled', 'spreading', 'ready', 'resealing'])
      .describe('spreading: the instances differ in JSCHED_SECRET_KEY. ready: all have the same new one.'),
    advice: z.string().describe('What to do next.'),
    keyId: keyId.describe('The key that seals.'),
    oldKeyId: keyId.nullable().describe('The key that is still needed to read.'),
    rotatedAt: time.nullable().describe('When the latest rotation began.'),
    resealed: z.number().describe('Values that it has sealed again.'),
    damaged: z.number().describe('Values that it left, as no key opens them. The log names them.'),
    at: z.string().nullable().describe('The column and the row that it has reached.'),
    instances: z.array(z.object({ name: z.string(), keyId, oldKeyId: keyId.nullable() })),
  }),
) {}
