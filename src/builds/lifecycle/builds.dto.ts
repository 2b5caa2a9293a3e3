import { z } from 'zod';
import { requiresShown } from '../../fleet/capabilities/capabilities';
import { dtoOf } from '../../gateway/http/dto';
import { instant, jobName, plainName, time, wholeNumber } from '../../gateway/http/fields';
import { idPaging, pageSchema } from '../../gateway/http/paging';
import { parameterValue } from '../../jobs/parameters';
import { storedFile } from './build-files';
import { INPUT_ANSWERS } from './build-input.entity';
import { causeShown } from './cause';
import { ATTEMPT_STATUSES, BUILD_STATUSES } from './status';

const attempt = z.object({
  number: z.number(),
  controller: z.string(),
  status: z.enum(ATTEMPT_STATUSES),
  reason: z.string().nullable(),
  placement: z.string().nullable().describe('Why it went to this controller.'),
  warm: z.boolean().describe('A workspace of its job stood ready there.'),
  locks: z.boolean().describe('It is a long build, and has locked the controller.'),
  execution: z
    .object({ number: z.number(), url: z.string() })
    .nullable()
    .describe('What Jenkins ran, under its own number.'),
  commit: z.string().nullable().describe("Of the job's own repository."),
  repository: z.string().nullable(),
  createdAt: time,
  startedAt: time.nullable(),
  finishedAt: time.nullable(),
});

const answer = z.object({
  input: z.string(),
  message: z.string(),
  answer: z.enum(INPUT_ANSWERS),
  by: z.string().describe('The token that gave it.'),
  at: time,
});

const waiting = z.object({ reason: z.string(), message: z.string() });
export type Waiting = z.infer<typeof waiting>;

const build = z.object({
  id: z.number(),
  tenant: z.string(),
  job: z.string(),
  jobId: z.number(),
  jobVersion: z.number(),
  number: z.number(),
  status: z.enum(BUILD_STATUSES),
  waiting: waiting.nullable().describe('Why it has not started yet, or is held up.'),
  reason: z
    .string()
    .nullable()
    .describe('Why it ended as it did, or was queued again, where the status alone does not say.'),
  cancelRequested: z.boolean(),
  priority: z.number(),
  group: z.string().nullable().describe('Its concurrency group.'),
  parameters: z
    .record(z.string(), parameterValue)
    .describe(
      'As submitted, and the defaults of the rest. A password shows as ********, and so does a value whose type is not known yet.',
    ),
  files: z.record(z.string(), storedFile).describe('By the names of their file parameters.'),
  requires: requiresShown,
  callbackUrl: z.string().nullable(),
  requestedBy: z.string().nullable(),
  metadata: z.record(z.string(), z.unknown()),
  cause: causeShown,
  submittedBy: z.string().describe('The token that submitted it, or the kind of trigger.'),
  requestId: z.string(),
  rebuildOf: z.number().nullable(),
  keepForever: z.boolean().describe('No age and no rule of its job deletes it, its log or its artifacts.'),
  attempts: z.array(attempt),
  answers: z.array(answer).describe('Who answered its input steps, oldest first.'),
  createdAt: time,
  startedAt: time.nullable(),
  finishedAt: time.nullable(),
});

export class BuildDto extends dtoOf(build) {}
export class BuildPage extends dtoOf(pageSchema(build)) {}

export const buildFilter = z.strictObject({
  job: jobName.optional(),
  number: wholeNumber(1).optional(),
  status: z
    .preprocess(
      (given) =>
        String(given)
          .split(',')
          .map((status) => status.trim().toLowerCase()),
      z.array(z.enum(BUILD_STATUSES)),
    )
    .optional()
    .describe('Repeated, or separated by commas.'),
  controller: plainName.optional().describe('Builds with an attempt there.'),
  group: plainName.optional().describe('Builds of this concurrency group.'),
  requestedBy: z.string().max(255).optional(),
  metadata: z
    .preprocess((given) => [given].flat(), z.array(z.string().regex(/=/, 'must be key=value')).max(10))
    .optional()
    .describe('key=value; repeat it to ask for several. A nested key is written a.b.'),
  since: instant.optional(),
  until: instant.optional(),
});
export type BuildFilter = z.infer<typeof buildFilter>;
export class BuildQuery extends dtoOf(buildFilter.extend(idPaging)) {}
