import { z } from 'zod';
import { requiresInput } from '../../fleet/capabilities/capabilities';
import { drainDeadlineInput } from '../../fleet/controllers/controllers.dto';
import { dtoOf } from '../../gateway/http/dto';
import { plainName, time } from '../../gateway/http/fields';
import { idPaging, pageSchema } from '../../gateway/http/paging';
import { PLUGIN_NAME } from '../../jenkins/client/plugin-file';
import { OPERATION_KINDS, OPERATION_STATUSES, STEP_PHASES } from './operation';

export const sha256Text = z
  .string()
  .trim()
  .toLowerCase()
  .regex(/^[\da-f]{64}$/, 'must be the sha256 that uploading the file gave');

const selection = {
  controllers: z.array(plainName).max(1000).default([]).describe('By name, in the order in which they are taken.'),
  labels: requiresInput.shape.labels.describe('Or those that match a label expression.'),
  all: z.boolean().default(false).describe('Or all of them.'),
};

const rolling = {
  ...selection,
  batch: z.int().min(1).max(100).default(1).describe('How many controllers are out of service at a time.'),
  deadline: drainDeadlineInput,
  allowGaps: z
    .boolean()
    .default(false)
    .describe(
      'Take a controller out even if no other has one of its labels, languages or tools, or can run one of the jobs.',
    ),
  dryRun: z.boolean().default(false).describe('Shows the steps, and begins nothing.'),
};

export class RollingBody extends dtoOf(
  z.strictObject(rolling).meta({ example: { controllers: ['ci-1'], dryRun: true } }),
) {}

const ALLOW_LOSS = 'Remove a controller even if it has artifacts that are in no store.';

export class RemoveBody extends dtoOf(
  z
    .strictObject({ ...rolling, allowArtifactLoss: z.boolean().default(false).describe(ALLOW_LOSS) })
    .meta({ example: { controllers: ['ci-1'], dryRun: true } }),
) {}

export class RemoveQuery extends dtoOf(
  z.object({ allowArtifactLoss: z.stringbool({ error: 'must be true or false' }).default(false).describe(ALLOW_LOSS) }),
) {}

export class InstallBody extends dtoOf(
  z
    .strictObject({
      ...rolling,
      plugins: z
        .array(
          z.strictObject({
            name: z.string().trim().regex(PLUGIN_NAME, 'must be the short name of a plugin, such as "git"'),
            version: z
              .string('must be text, such as "5.10"')
              .trim()
              .min(1)
              .max(255)
              .optional()
              .describe('By default, that of the update center.'),
          }),
        )
        .max(200)
        .default([])
        .describe("From each controller's update center, with the plugins that they need."),
      files: z.array(sha256Text).max(50).default([]).describe('Uploaded ones.'),
      alwaysRestart: z.boolean().default(false).describe('Also where Jenkins loads the plugins without.'),
    })
    .meta({ example: { plugins: [{ name: 'git' }], all: true, batch: 2, dryRun: true } }),
) {}

export class CleanBody extends dtoOf(
  z
    .strictObject({
      ...selection,
      dryRun: z
        .boolean()
        .default(false)
        .describe('The operation lists and measures what would go, and removes nothing.'),
    })
    .meta({ example: { all: true, dryRun: true } }),
) {}

export type ControllerSelection = Pick<CleanBody, keyof typeof selection>;

export class OperationQuery extends dtoOf(
  z.strictObject({
    ...idPaging,
    kind: z.enum(OPERATION_KINDS).optional(),
    status: z.enum(OPERATION_STATUSES).optional(),
  }),
) {}

const cleaned = z.object({
  what: z.enum(['workspace', 'executions', 'copy']),
  job: z.string().describe('Its name on the controller.'),
  why: z.string(),
  count: z.number().describe('Directories, executions or copies.'),
  bytes: z.number(),
  spared: z.string().nullable().describe('Why it was left after all.'),
});

const operation = z.object({
  id: z.number().nullable().describe('Null for a dry run that begins nothing.'),
  kind: z.enum(OPERATION_KINDS),
  status: z.enum([...OPERATION_STATUSES, 'planned']),
  reason: z.string().nullable().describe('Why it begins no further step.'),
  batch: z.number(),
  deadline: z.number().nullable(),
  allowGaps: z.boolean(),
  dryRun: z.boolean(),
  plugins: z.array(z.object({ name: z.string(), version: z.string(), file: z.string().nullable() })),
  steps: z.array(
    z.object({
      controller: z.string(),
      phase: z.enum(STEP_PHASES),
      note: z.string().nullable().describe('What it waits for, or how it ended.'),
      since: time,
      cleaned: z.array(cleaned).describe('The first 1,000. A list of operations leaves them out.'),
    }),
  ),
  createdBy: z.string(),
  createdAt: time,
  finishedAt: time.nullable(),
});
export class OperationDto extends dtoOf(operation) {}
export class OperationPage extends dtoOf(pageSchema(operation)) {}
