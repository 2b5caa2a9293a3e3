import { z } from 'zod';
import { dtoOf } from '../../gateway/http/dto';
import { plainName, time } from '../../gateway/http/fields';
import { pageSchema } from '../../gateway/http/paging';
import { etagShown } from '../../gateway/http/precondition';

const label = plainName.regex(/^\S+$/, 'must be one word').meta({ pattern: undefined });
const propertyName = z
  .string()
  .min(1)
  .max(255)
  .regex(/^[^=\p{Cc}]*$/u, 'must not hold "=" or control characters')
  .meta({ pattern: undefined });

export class ResourceBody extends dtoOf(
  z
    .strictObject({
      description: z.string().trim().max(1000).default(''),
      labels: z.array(label).max(30).default([]),
      properties: z
        .record(propertyName, z.string())
        .refine((all) => JSON.stringify(all).length <= 10_000, 'is over the limit of 10,000 characters')
        .default({})
        .describe('A build that locks the resource with a variable gets these too. Every viewer can read them.'),
      reservedBy: z
        .string()
        .trim()
        .max(255)
        .nullable()
        .optional()
        .describe('While this is set, no further build gets the resource. Null or "" clears it. Left out, it stays.'),
    })
    .meta({ example: { labels: ['android'], properties: { SERIAL: 'R58M12ABCDE' } } }),
) {}

const resource = z.object({
  name: z.string(),
  description: z.string(),
  labels: z.array(z.string()),
  properties: z.record(z.string(), z.string()),
  reservedBy: z.string().nullable(),
  etag: etagShown,
});

export class ResourceDto extends dtoOf(resource) {}
export class ResourcePage extends dtoOf(pageSchema(resource)) {}

const user = {
  buildId: z.number(),
  job: z.string(),
  since: time,
  reason: z.string().nullable().describe('The `reason` of its `lock` step.'),
};

const lock = z.object({
  name: z.string(),
  labels: z.array(z.string()),
  reservedBy: z.string().nullable(),
  holder: z
    .object({
      ...user,
      number: z.number(),
      controller: z.string(),
      fateUnknown: z.boolean().describe('Its attempt is lost or its controller is down, so it may still run.'),
    })
    .nullable(),
  waiting: z
    .array(z.object({ ...user, number: z.number().nullable().describe('Null for a build in the queue.') }))
    .describe('The first 100 that could use it: steps in the order of their turns, then the first build of each lane.'),
});

export class LockPage extends dtoOf(pageSchema(lock)) {}
export type LockDto = z.infer<typeof lock>;

export class FreeLockBody extends dtoOf(
  z
    .strictObject({
      buildId: z.int().min(1).optional().describe('The holder that you mean. With any other, the answer is 409.'),
      force: z.boolean().default(false).describe('Without it, the answer is 409 if the holder is known to be running.'),
    })
    .meta({ example: { buildId: 42 } }),
) {}

export class FreedLockDto extends dtoOf(
  z.object({
    name: z.string(),
    buildId: z.number().describe('The build that held it.'),
    job: z.string(),
    controller: z.string().describe('Where that build may still be using the resource.'),
  }),
) {}
