import { z } from 'zod';
import { requiresInput, requiresShown } from '../fleet/capabilities/capabilities';
import { dtoOf } from '../gateway/http/dto';
import { duration, jobName, plainName, time, wholeNumber } from '../gateway/http/fields';
import { pageSchema } from '../gateway/http/paging';
import { etagShown } from '../gateway/http/precondition';
import { JOB_KINDS } from '../jenkins/job-xml/facts/job-facts';
import { PARAMETER_TYPES } from '../jenkins/job-xml/parameter-definitions';
import { concurrencyInput, concurrencyShown, orFleetDefault, policyInput, policyShown } from './scheduling-policy';

const onLoss = z.enum(['rerun', 'never']);

const names = z.array(plainName).max(200).default([]);

export class JobPath extends dtoOf(z.object({ name: jobName })) {}
export class VersionPath extends dtoOf(z.object({ name: jobName, version: wholeNumber(1) })) {}

export class JobBody extends dtoOf(
  z
    .strictObject({
      configXml: z.string().refine((xml) => Buffer.byteLength(xml) <= 1024 * 1024, 'is over the limit of 1 MB'),
      requires: requiresInput.default({}),
      onLoss: onLoss
        .nullable()
        .optional()
        .describe(
          "`never` for a job that must not run twice, such as a deployment. Left out, it stays. For a new job, or with null, it is the tenant's `onLoss`, or else `rerun`.",
        ),
      lossTimeout: duration.default(600).describe('How long a build whose fate is unknown waits to become `lost`.'),
      waitTimeout: duration.nullable().default(null).describe('A build that waits longer ends as `expired`.'),
      runTimeout: duration.nullable().default(null).describe('An attempt that runs longer is aborted.'),
      slots: z
        .int()
        .min(1)
        .max(1000)
        .default(1)
        .describe('Executors that one build uses, for `parallel` and matrix builds.'),
      fleetBuildNumber: z
        .boolean()
        .default(true)
        .describe("Where the hook can't number a run, scripts get the fleet's BUILD_NUMBER and its kin as parameters."),
      expandParameters: z
        .boolean()
        .default(false)
        .describe('Let Jenkins expand `$NAME` in the values sent to a job that is no Pipeline.'),
      secretParameters: names.describe('Names to treat as passwords, such as those that only a Jenkinsfile declares.'),
      uses: z
        .strictObject({
          credentials: names.describe(
            "Ids that can't be read from the config.xml, as a Jenkinsfile in SCM names them.",
          ),
          installations: names.describe('The same for the names of tool installations.'),
          ignore: names.describe(
            'Ids and names in the config.xml that a controller need not have. `hook` states that the job needs no part of the hook.',
          ),
        })
        .prefault({}),
      copyArtifacts: z.boolean().default(true).describe('Where there is an artifact store.'),
      ...orFleetDefault(policyInput),
      concurrency: concurrencyInput.nullable().default(null),
      disabled: z.boolean().optional().describe('Left out, it follows a change of `<disabled>`, and otherwise stays.'),
      triggers: z
        .boolean()
        .optional()
        .describe(
          'Whether its timers, pushes and upstream jobs start builds. Left out, it stays; a new job has them on.',
        ),
    })
    .meta({
      example: {
        configXml:
          '<project><builders><hudson.tasks.Shell><command>echo hello</command></hudson.tasks.Shell></builders></project>',
        requires: { labels: 'docker', tools: { jdk: '17' } },
      },
    }),
) {}

export class RenameBody extends dtoOf(z.strictObject({ name: jobName })) {}
export class RollbackBody extends dtoOf(z.strictObject({ version: z.int().min(1) })) {}
export class DiffQuery extends dtoOf(
  z.strictObject({
    from: wholeNumber(1).optional().describe('By default, the version before `to`.'),
    to: wholeNumber(1).optional().describe('By default, the current version.'),
  }),
) {}

const namesShown = z.array(z.string()).default([]);

const policy = z.object({
  requires: requiresShown,
  onLoss,
  lossTimeout: z.number(),
  waitTimeout: z.number().nullable(),
  runTimeout: z.number().nullable(),
  slots: z.number(),
  fleetBuildNumber: z.boolean(),
  expandParameters: z.boolean(),
  secretParameters: z.array(z.string()),
  uses: z.object({ credentials: namesShown, installations: namesShown, ignore: namesShown }).prefault({}),
  copyArtifacts: z.boolean().default(true),
  ...orFleetDefault(policyShown.shape),
  concurrency: concurrencyShown.nullable().default(null),
});
/** All that is saved with a `config.xml`. Times are seconds. */
export type JobPolicy = z.infer<typeof policy>;

export const parameterShown = z.object({
  name: z.string(),
  type: z.enum(PARAMETER_TYPES),
  description: z.string(),
  default: z.string().nullable(),
  choices: z.array(z.string()).optional(),
});

const version = policy.extend({
  version: z.number(),
  kind: z.enum(JOB_KINDS),
  concurrent: z.boolean(),
  parameters: z.array(parameterShown),
  acceptsAnyParameter: z.boolean().describe('Its Jenkinsfile may declare parameters of its own.'),
  plugins: z.array(z.string()),
  savedAt: time,
  savedBy: z.string(),
});
const job = version.extend({
  id: z.number(),
  name: z.string(),
  tenant: z.string(),
  disabled: z.boolean(),
  triggers: z.boolean().describe('Its timers, pushes and upstream jobs start builds.'),
  nextBuildNumber: z.number(),
  fileParameters: z.array(z.string()).describe('Those that take a file, among them any that only its script declares.'),
  etag: etagShown,
  createdAt: time,
});
const withXml = {
  configXml: z.string().describe('Secrets show as ********, which keeps them when it is saved again.'),
};

const changes = z.array(z.string()).describe('Each setting and each secret that differs, and whether config.xml does.');

export type VersionSummary = z.infer<typeof version>;
export type JobSummary = z.infer<typeof job>;
export class VersionDto extends dtoOf(version.extend(withXml)) {}
export class VersionPage extends dtoOf(pageSchema(version)) {}
export class JobDto extends dtoOf(job.extend(withXml)) {}
export class RolledBackDto extends dtoOf(JobDto.schema.extend({ changes })) {}
export class JobPage extends dtoOf(pageSchema(job)) {}
export class DiffDto extends dtoOf(
  z.object({
    from: z.number(),
    to: z.number(),
    changes,
    diff: z.string().describe('A unified diff; empty if they are equal.'),
  }),
) {}
