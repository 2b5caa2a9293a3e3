import { z } from 'zod';
import { MAX_FILES } from '../../builds/lifecycle/build-files';
import { buildFilter } from '../../builds/lifecycle/builds.dto';
import { BUILD_RESULTS } from '../../builds/lifecycle/status';
import { requiresInput } from '../../fleet/capabilities/capabilities';
import { dtoOf } from '../../gateway/http/dto';
import { httpUrl, jobName, priority, wholeNumber } from '../../gateway/http/fields';
import { parameterName, parametersInput } from '../../jobs/parameters';

const requestedBy = z.string().max(255).nullable().default(null).describe("The caller's own: whom the build is for.");

const UPLOAD_ID = 'must be the id that POST /api/v1/uploads gave for the file';

export class SubmitBody extends dtoOf(
  z
    .strictObject({
      job: jobName,
      parameters: parametersInput.default({}),
      files: z
        .record(parameterName, z.string(UPLOAD_ID).regex(/^[\da-f]{32}$/, UPLOAD_ID))
        .refine((files) => Object.keys(files).length <= MAX_FILES, `is over the limit of ${MAX_FILES} files`)
        .optional()
        .describe('For each file parameter, the id of an upload.'),
      requires: requiresInput.default({}).describe("Narrows the job's requirements."),
      priority: priority.optional().describe("Higher goes first. By default the job's."),
      callbackUrl: httpUrl.nullable().default(null),
      requestedBy,
      metadata: z
        .record(z.string(), z.unknown())
        .refine((metadata) => Buffer.byteLength(JSON.stringify(metadata)) <= 4096, 'is over the limit of 4 KB')
        .default({})
        .describe("The caller's own. It comes back in every answer and webhook."),
    })
    .meta({ example: { job: 'hello', parameters: {}, requestedBy: 'release-system', metadata: { ticket: 'REL-7' } } }),
) {}

export class RebuildBody extends dtoOf(
  z.strictObject({ requestedBy }, 'takes only requestedBy; to change anything else, submit a new build'),
) {}

export const idempotencyKey = z.string().trim().min(1).max(255).optional();

export class WaitQuery extends dtoOf(
  z.strictObject({
    wait: wholeNumber(0, 60).default(0).describe('Seconds for which the answer waits for the build to end.'),
  }),
) {}

export class SettleBody extends dtoOf(
  z
    .strictObject({
      as: z
        .enum([...BUILD_RESULTS, 'lost', 'queued'])
        .describe('What you found out. `queued` sends it again, even with onLoss: never.'),
      reason: z.string().trim().min(1).max(1000).optional(),
    })
    .meta({ example: { as: 'succeeded', reason: 'the release is live' } }),
) {}

export class PriorityBody extends dtoOf(z.strictObject({ priority }).meta({ example: { priority: 8 } })) {}

export class CancelBody extends dtoOf(
  buildFilter
    .extend({
      status: z
        .array(z.enum(['queued', 'starting', 'running']))
        .min(1)
        .default(['queued'])
        .describe('By default only builds that wait.'),
      all: z.boolean().default(false).describe('Says that a filter of nothing but statuses is meant.'),
      dryRun: z.boolean().default(false).describe('Counts them as `remaining`, and cancels nothing.'),
    })
    .meta({ example: { job: 'hello', dryRun: true } }),
) {}

export class CancelledDto extends dtoOf(
  z.object({
    cancelled: z.number(),
    remaining: z.number().describe('A request works for a few seconds. Repeat it until none remain.'),
  }),
) {}
