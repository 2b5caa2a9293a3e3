import { z } from 'zod';
import { BuildDto } from '../../builds/lifecycle/builds.dto';
import { dtoOf } from '../../gateway/http/dto';
import { time } from '../../gateway/http/fields';

const { id, job, status, waiting } = BuildDto.schema.shape;

const controllers = z.array(
  z.object({
    controller: z.string(),
    objection: waiting.describe('Null if it has nothing against the build.'),
    freeSlots: z.number(),
    warm: z.boolean().describe('A workspace of the job stands ready there.'),
  }),
);

export class WhyDto extends dtoOf(
  z.object({
    id,
    job,
    status,
    waiting,
    controllers: controllers.describe("Each controller's verdict. Empty unless the build is queued."),
    ahead: z
      .object({
        ofTenant: z.number(),
        ofOthers: z.number().nullable().describe("Other tenants' builds. Null if that can't be told."),
        next: z.array(z.object({ id, job })).describe("The first few of the tenant's."),
      })
      .nullable()
      .describe('The builds that should start before it where it could, or in its group. Null unless it is queued.'),
    estimate: z
      .object({
        startsAt: time.nullable().describe('Null if it is unknown.'),
        inSeconds: z.number().nullable(),
        controller: z.string().nullable().describe('Where it is likely to go.'),
        unknown: z.string().nullable().describe('Why there is no estimate.'),
      })
      .nullable()
      .describe('Null unless it is queued.'),
    placed: z
      .object({ controller: z.string(), why: z.string().nullable(), warm: z.boolean(), locks: z.boolean(), at: time })
      .nullable()
      .describe('Its latest attempt. Null while it is queued, or if it never had one.'),
  }),
) {}

export class JobControllersDto extends dtoOf(
  z.object({
    job,
    waiting: waiting.describe('Why a build submitted now would wait, leaving aside those that wait already.'),
    controllers,
  }),
) {}
