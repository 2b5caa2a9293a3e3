import { z } from 'zod';
import { duration, durationOr, plainName, priority } from '../gateway/http/fields';

const affinity = z.enum(['off', 'prefer', 'stick']);

/** The scheduling settings that a job may set, and otherwise takes from the fleet. */
export const policyInput = {
  affinity: affinity.describe('`prefer` a controller with its workspace, `stick` to one, or pay no heed: `off`.'),
  affinityWait: durationOr(0).describe('With `prefer`, how long a build waits for such a controller.'),
  warmUp: z.int().min(0).max(100).describe('On how many controllers saving the job fetches its code.'),
  longAfter: durationOr('never').describe('The average duration from which a build locks its controller.'),
  priority: priority.describe('Of a build that names none.'),
  ageing: duration.describe('The wait that makes up for one step of priority.'),
};

/** Times are seconds. */
export const policyShown = z.object({
  affinity,
  affinityWait: z.number(),
  warmUp: z.number(),
  longAfter: z.union([z.number(), z.literal('never')]),
  priority: z.number(),
  ageing: z.number(),
});
export type SchedulingPolicy = z.infer<typeof policyShown>;

type OrFleets<Shape extends Record<string, z.ZodType>> = {
  [Field in keyof Shape]: z.ZodDefault<z.ZodNullable<Shape[Field]>>;
};

/** The fields as a job has them, where null stands for the fleet's value. */
export const orFleetDefault = <Shape extends Record<string, z.ZodType>>(shape: Shape) =>
  Object.fromEntries(
    Object.entries(shape).map(([field, schema]) => [
      field,
      schema
        .nullable()
        .default(null)
        .describe(`${schema.description ?? ''} Null takes the fleet's.`.trim()),
    ]),
  ) as OrFleets<Shape>;

export const concurrencyInput = z.strictObject({
  group: plainName.describe('Such as `deploy-$ENV`, where ENV is a parameter.'),
  limit: z.int().min(1).max(10_000).default(1).describe('How many builds of the group run at a time.'),
  replace: z.boolean().default(false).describe("A new build aborts the job's builds that wait in its group."),
});
export const concurrencyShown = z.object({ group: z.string(), limit: z.number(), replace: z.boolean() });
