import { z } from 'zod';
import { BuildDto, buildFilter } from '../../builds/lifecycle/builds.dto';
import { ControllerDto } from '../../fleet/controllers/controllers.dto';
import { dtoOf } from '../../gateway/http/dto';
import { jobName, time, wholeNumber } from '../../gateway/http/fields';
import { idPaging, namePaging, pageSchema } from '../../gateway/http/paging';
import { JobDto } from '../../jobs/jobs.dto';

const holder = z.object({
  slots: z.number(),
  starting: z.boolean(),
  locks: z.boolean().describe('It is a long build, and has locked the controller.'),
  since: time,
  build: BuildDto.schema
    .pick({ id: true, tenant: true, job: true, number: true })
    .extend({
      attempt: z.number(),
      usualMs: z.number().nullable().describe("The mean of its job's latest builds."),
    })
    .nullable()
    .describe("Null for another tenant's, except to an operator."),
});

export const controllerSummary = ControllerDto.schema.pick({
  name: true,
  state: true,
  problem: true,
  drained: true,
  drain: true,
  approved: true,
  operation: true,
  paused: true,
  keptOut: true,
  disk: true,
  slots: true,
  otherLoad: true,
  capabilities: true,
  version: true,
});

const controller = controllerSummary.extend({
  simulated: z.boolean(),
  holders: z.array(holder).describe('Oldest first.'),
});

export class SlotsDto extends dtoOf(z.object({ now: time, controllers: z.array(controller) })) {}

export class SeenBuildQuery extends dtoOf(
  buildFilter.pick({ job: true, number: true, status: true, controller: true, requestedBy: true }).extend(idPaging),
) {}

export class JobSearchQuery extends dtoOf(
  z.strictObject({
    search: z.string().trim().max(255).default('').describe('A part of the name.'),
    ...namePaging,
    limit: wholeNumber(1, 100).default(25),
  }),
) {}

const recent = BuildDto.schema.pick({ id: true, number: true, status: true, createdAt: true });

export class JobSearchPage extends dtoOf(
  pageSchema(
    JobDto.schema.pick({ name: true, tenant: true, kind: true, disabled: true, requires: true }).extend({
      usualMs: z.number().nullable().describe('The mean of its latest builds.'),
      recent: z.array(recent).describe('Newest first.'),
    }),
  ),
) {}

export class OwnerQuery extends dtoOf(
  z
    .strictObject({ build: wholeNumber(1).optional(), job: jobName.optional() })
    .refine(({ build, job }) => (build === undefined) !== (job === undefined), {
      path: ['build'],
      error: 'or job must be given, but not both',
    }),
) {}

export class OwnerDto extends dtoOf(z.object({ tenant: z.string() })) {}
