import { z } from 'zod';
import { dtoOf } from '../../gateway/http/dto';
import { jobName } from '../../gateway/http/fields';
import { idPaging } from '../../gateway/http/paging';

const choice = z.strictObject({
  ids: z.array(z.int().min(1)).min(1).max(1000).optional().describe('These builds, each of which must be held.'),
  job: jobName.optional().describe('Those of this job.'),
  all: z.boolean().default(false).describe('All that are held.'),
});

export class HeldQuery extends dtoOf(z.strictObject({ job: jobName.optional(), ...idPaging })) {}

export class HeldChoice extends dtoOf(choice.meta({ example: { ids: [42] } })) {}

export class HeldReleaseBody extends dtoOf(
  choice
    .extend({
      falseAlarm: z
        .boolean()
        .default(false)
        .describe('Says that the latest restore lost nothing, so no further build is held for it. It goes with `all`.'),
    })
    .meta({ example: { ids: [42] } }),
) {}

export class DecidedDto extends dtoOf(
  z.object({
    decided: z.number().describe('How many were released, or cancelled.'),
    remaining: z.number().describe('A request works for a few seconds. Repeat it until none remain.'),
  }),
) {}
