import { isDeepStrictEqual } from 'node:util';
import { z } from 'zod';
import { HIDDEN } from '../../platform/text/hidden';
import { dtoOf } from './dto';

const planSchema = z.object({
  action: z.enum(['create', 'update', 'none']),
  changes: z.array(z.object({ field: z.string(), before: z.unknown(), after: z.unknown() })),
});

/** What a PUT with the same body would change. */
export class PlanDto extends dtoOf(planSchema) {}
export type Plan = z.infer<typeof planSchema>;

type Fields = Record<string, unknown>;

/** `shown` gives the form in which a field that holds secrets may be shown. */
export function planOf(
  before: Fields | null,
  after: Fields,
  shown: Record<string, (value: string) => string> = {},
): Plan {
  const show = (field: string, value: unknown) =>
    typeof value === 'string' && shown[field] ? shown[field](value) : value;
  const changes = Object.keys(after)
    .filter((field) => !isDeepStrictEqual(before?.[field] ?? null, after[field] ?? null))
    .map((field) => ({
      field,
      before: show(field, before?.[field] ?? null),
      after: show(field, after[field] ?? null),
    }));
  if (!before) return { action: 'create', changes };
  return { action: changes.length > 0 ? 'update' : 'none', changes };
}

export const hide = (): string => HIDDEN;
