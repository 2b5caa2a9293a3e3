import { z } from 'zod';
import { dtoOf } from '../../gateway/http/dto';
import { plainName } from '../../gateway/http/fields';
import { pageSchema } from '../../gateway/http/paging';
import { etagShown } from '../../gateway/http/precondition';

const MAX_LABELS = 20;
const limit = z.int().min(0).max(100_000);

export class ThrottleBody extends dtoOf(
  z
    .strictObject({
      maxTotal: limit.default(0).describe('How many builds of the category run at a time in the fleet. 0 is no limit.'),
      maxPerNode: limit.default(0).describe('How many run at a time on one controller. 0 is no limit.'),
      perLabel: z
        .record(plainName, limit)
        .refine((limits) => Object.keys(limits).length <= MAX_LABELS, `is over the limit of ${MAX_LABELS} labels`)
        .default({})
        .describe(
          'By label, what takes the place of `maxPerNode` on a controller with it. The first that fits applies.',
        ),
    })
    .meta({ example: { maxTotal: 4, maxPerNode: 1 } }),
) {}

const throttleShown = z.object({
  name: z.string(),
  maxTotal: z.number(),
  maxPerNode: z.number(),
  perLabel: z.record(z.string(), z.number()),
  etag: etagShown,
});

export class ThrottleDto extends dtoOf(throttleShown) {}
export class ThrottlePage extends dtoOf(pageSchema(throttleShown)) {}
