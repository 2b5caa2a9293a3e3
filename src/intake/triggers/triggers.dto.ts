import { IANAZone } from 'luxon';
import { z } from 'zod';
import { dtoOf } from '../../gateway/http/dto';
import { duration, time } from '../../gateway/http/fields';
import { RESULT_THRESHOLDS } from '../../jenkins/job-xml/facts/job-triggers';

/** Any name will do, so that the answer doesn't tell which tenants there are. */
export class PushPath extends dtoOf(z.object({ tenant: z.string().trim().toLowerCase() })) {}

export class PushDto extends dtoOf(
  z.object({
    message: z.string(),
    builds: z.array(
      z.object({
        id: z.number(),
        job: z.string(),
        number: z.number(),
        repeated: z.boolean().describe('An earlier delivery of this push made it.'),
      }),
    ),
    skipped: z
      .array(z.object({ job: z.string(), reason: z.string() }))
      .describe("The repository's other jobs, and why each got no build."),
  }),
) {}

export class PushSecretBody extends dtoOf(
  z
    .strictObject({
      secret: z
        .string()
        .trim()
        .min(16)
        .max(255)
        .regex(/^[!-~]*$/, 'must be ASCII without spaces, to fit in a header')
        .optional()
        .describe('Left out, one is made and shown once.'),
      replace: z.boolean().default(false).describe('Needed if the tenant has one.'),
      overlap: z
        .union([z.literal(0), duration])
        .default(86_400)
        .describe('For how long the old secret is taken too.'),
    })
    .meta({ example: { replace: true, overlap: '24h' } }),
) {}

export class PushSecretDto extends dtoOf(
  z.object({
    url: z.string().describe("The address for the git host's webhook."),
    isSet: z.boolean(),
    previousValidUntil: time.nullable(),
    secret: z.string().optional().describe('Only when it was made by this request.'),
  }),
) {}

export const zoneName = z
  .string()
  .trim()
  .max(64)
  .refine((name) => IANAZone.isValidZone(name), 'must be a time zone, such as Asia/Shanghai');

export class SwitchBody extends dtoOf(
  z
    .strictObject({
      on: z.boolean().optional(),
      timeZone: zoneName
        .nullable()
        .optional()
        .describe("The job's own, for timers without a TZ= line. Null for the fleet's."),
    })
    .refine(({ on, timeZone }) => on !== undefined || timeZone !== undefined, {
      path: ['on'],
      error: 'is required, or "timeZone"',
    })
    .meta({ example: { on: true } }),
) {}

export class TimeZoneBody extends dtoOf(
  z.strictObject({ timeZone: zoneName }).meta({ example: { timeZone: 'Asia/Shanghai' } }),
) {}
export class TimeZoneDto extends dtoOf(z.object({ timeZone: z.string() })) {}

const link = z.object({
  job: z.string(),
  threshold: z.enum(RESULT_THRESHOLDS).describe('The worst result of the upstream build that still counts.'),
  state: z.enum(['on', 'off', 'missing']).describe("The other job's triggers, or that there is no such job."),
});

export class TriggersDto extends dtoOf(
  z.object({
    job: z.string(),
    on: z.boolean(),
    timers: z.array(z.string()),
    timeZone: z.string().describe('For timers without a TZ= line.'),
    nextTicks: z.array(time).describe('None while its triggers are off, or it is disabled.'),
    pushUrl: z.string().nullable().describe("The address for the git host's webhook. Null if it wants no pushes."),
    repositories: z.array(
      z.object({
        url: z.string(),
        branches: z.array(z.string()),
        pinned: z.boolean().describe("A push's build checks out the pushed commit, and not the branch's newest."),
      }),
    ),
    upstream: z.array(link),
    downstream: z.array(link),
    problems: z.array(z.string()).describe("What keeps one of its triggers from working, or the latest that didn't."),
  }),
) {}
