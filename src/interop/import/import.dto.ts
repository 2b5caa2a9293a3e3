import { z } from 'zod';
import { sourceBuild } from '../../builds/history/source-build';
import { requiresShown } from '../../fleet/capabilities/capabilities';
import { dtoOf } from '../../gateway/http/dto';
import { jobName, plainName, time } from '../../gateway/http/fields';
import { pageSchema } from '../../gateway/http/paging';
import { zoneName } from '../../intake/triggers/triggers.dto';
import { JOB_KINDS } from '../../jenkins/job-xml/facts/job-facts';
import { JobBody } from '../../jobs/jobs.dto';

export const CUTOVER_STAGES = ['imported', 'leaving', 'moved', 'returning'] as const;
export type CutoverStage = (typeof CUTOVER_STAGES)[number];

/** Stays below the column's limit, with room left for further builds. */
const buildNumber = z.int().min(1).max(2_000_000_000);
const stage = z
  .enum(CUTOVER_STAGES)
  .describe('`leaving` and `returning` last while a cut-over, or its undoing, waits for builds.');

export class ImportBody extends dtoOf(
  z.strictObject({
    configXml: JobBody.schema.shape.configXml,
    source: z.string().trim().min(1).max(2048).describe('The URL of the Jenkins, or the path of a copy of its home.'),
    nextBuildNumber: buildNumber.default(1),
    timeZone: zoneName.optional().describe("The source's, which the job keeps for its timers."),
    inherits: z
      .array(z.strictObject({ folder: plainName, setting: plainName }))
      .max(200)
      .default([])
      .describe("The classes of its folders' properties at the source."),
    onConflict: z
      .enum(['refuse', 'keep', 'overwrite'])
      .default('refuse')
      .describe('For a job that was edited on both sides, or is here already from elsewhere.'),
  }),
) {}

export class StageBody extends dtoOf(
  z.strictObject({
    stage,
    disabled: z.boolean().default(false).describe('With `leaving`: it was disabled at the source, and is to stay so.'),
    nextBuildNumber: buildNumber.default(1).describe("With `moved`: the source's, now that its builds have ended."),
    builds: z
      .array(sourceBuild)
      .max(200)
      .default([])
      .describe("With `moved`: the source's last, which the job's next builds see."),
  }),
) {}

export class AdoptBody extends dtoOf(z.strictObject({ job: jobName, tenant: plainName.toLowerCase().optional() })) {}
export class ReleaseBody extends dtoOf(
  z.strictObject({
    job: z.string().min(1).max(300).describe("The copy's name on the controller."),
    enable: z
      .boolean()
      .default(false)
      .describe('If our triggers are on, switch them off and let the plain job run by its own.'),
  }),
) {}

const finding = z.object({
  level: z.enum(['blocks', 'attention', 'note']).describe('`blocks`: no build of it can start.'),
  code: z.string(),
  message: z.string(),
  cure: z.string(),
});
export type ImportFinding = z.infer<typeof finding>;

export class ImportDto extends dtoOf(
  z.object({
    name: z.string(),
    action: z
      .enum(['create', 'update', 'none', 'keep'])
      .describe('`keep`: it was edited here, or has been cut over, so its config.xml stays.'),
    stage,
    kind: z.enum(JOB_KINDS),
    verdict: z.enum(['ready', 'attention', 'blocked']),
    requires: requiresShown.describe('With its `<assignedNode>`.'),
    nextBuildNumber: z.number(),
    controllers: z.array(z.string()).describe('Those that can run it.'),
    findings: z.array(finding),
  }),
) {}

const move = z.object({
  name: z.string().describe('At the source.'),
  job: z.string().describe('Here. It differs after a rename.'),
  source: z.string(),
  stage,
  staysDisabled: z.boolean(),
  adoptedBy: z.string().nullable(),
  nextBuildNumber: z.number(),
  changedAt: time,
});
export class MoveDto extends dtoOf(
  move.extend({
    waiting: z.boolean().describe('A build of it waits here, or an upstream build owes it one.'),
    running: z.boolean(),
    edited: z.boolean().describe("Its config.xml here is no longer the source's."),
  }),
) {}
export class MovePage extends dtoOf(pageSchema(move)) {}

export class CopyPage extends dtoOf(pageSchema(z.object({ name: z.string(), adopted: z.boolean() }))) {}
export class ReleasedDto extends dtoOf(
  z.object({
    name: z.string(),
    outcome: z
      .enum(['enabled', 'disabled', 'deleted', 'plain'])
      .describe('`plain`: it was not ours, and is as it was.'),
    warning: z.string().nullable(),
  }),
) {}

export class ExportDto extends dtoOf(
  z.object({
    name: z.string(),
    version: z.number(),
    nextBuildNumber: z.number(),
    configXml: z.string().describe('As it was saved, with its tokens. Only password parameters lose their default.'),
    passwordsLeftOut: z.boolean(),
    firedBy: z
      .enum(['scheduler', 'source'])
      .nullable()
      .describe(
        'Who fires its triggers: we, or the Jenkins that it was imported from. Null if it has none, or nobody does.',
      ),
    timeZone: z.string().nullable().describe('The zone in which its timers are read. Null if they all state theirs.'),
  }),
) {}
