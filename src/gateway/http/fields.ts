import { z } from 'zod';
import { checkJobName } from '../../jenkins/syntax/job-name';
import { InvalidInput } from '../../platform/text/invalid-input';
import { dtoOf } from './dto';
import { Problem } from './problem';

/** Turns a check that throws `NotValid` into a schema's refinement. */
export const passes =
  <T>(check: (value: T) => unknown) =>
  (value: T, context: z.RefinementCtx): void => {
    try {
      check(value);
    } catch (error) {
      if (!(error instanceof InvalidInput)) throw error;
      context.addIssue({ code: 'custom', message: error.message });
    }
  };

/** Runs work that may throw `NotValid` about a field. */
export function aboutField<T>(field: string, work: () => T): T {
  try {
    return work();
  } catch (error) {
    throw error instanceof InvalidInput ? Problem.field(field, error.message) : error;
  }
}

/** Space around a name, and the way its accents are composed, make no difference. */
const trimmed = z.string().trim().normalize('NFC').min(1, { abort: true }).max(255, { abort: true });

export const plainName = trimmed.regex(/^\P{Cc}*$/u, 'must not hold control characters').meta({ pattern: undefined });
export const jobName = trimmed.superRefine(passes(checkJobName));
/** For what goes in a header or a shell command as it is. Letter case makes no difference. */
export const slug = trimmed
  .toLowerCase()
  .regex(
    /^[a-z0-9][a-z0-9._-]*$/,
    'may hold only letters, digits, ".", "_" and "-", and must begin with a letter or digit',
  );

export const httpUrl = z
  .string()
  .trim()
  .max(2048, { abort: true })
  .refine((text) => /^https?:\/\//i.test(text) && URL.canParse(text), {
    error: 'must be a URL that begins with http:// or https://',
    abort: true,
  })
  .refine((text) => !new URL(text).username && !new URL(text).password, 'must not hold a user name or a password');

export const instant = z.iso
  .datetime({
    offset: true,
    error: 'must be a time with its zone, such as 2030-01-31T09:00:00Z; in a URL, write "+" as %2B',
  })
  .transform((text) => new Date(text))
  .refine((time) => time.getUTCFullYear() >= 1970 && time.getUTCFullYear() <= 9999, 'must be between 1970 and 9999');

const UNIT_SECONDS: Record<string, number> = { '': 1, s: 1, m: 60, h: 3600, d: 86_400 };
const DURATION = 'must be seconds, or a number with s, m, h or d such as "10m", from 1 second to 10 years';

function secondsIn(given: number | string): number {
  const [, amount, unit = ''] = /^(\d+(?:\.\d+)?)\s*([smhd]?)$/.exec(String(given).trim().toLowerCase()) ?? [];
  return Math.round(Number(amount) * (UNIT_SECONDS[unit] ?? 0));
}

const isDuration = (seconds: number) => seconds >= 1 && seconds <= 3650 * 86_400;

/** In seconds. */
export const duration = z.union([z.number(), z.string()], DURATION).transform(secondsIn).refine(isDuration, DURATION);

/** A duration in seconds, or the value that switches its rule off. */
export function durationOr<Off extends 0 | 'never'>(off: Off) {
  const error = `${DURATION}; or ${JSON.stringify(off)}`;
  return z
    .union([z.number(), z.string()], error)
    .transform((given) => (String(given).trim().toLowerCase() === off ? off : secondsIn(given)))
    .refine((value) => value === off || isDuration(Number(value)), error);
}

export const priority = z.int().min(0).max(9);

/** A whole number in a path or a query. */
export const wholeNumber = (least: number, most = Number.MAX_SAFE_INTEGER) =>
  z.coerce
    .number({ error: ({ code }) => (code === 'invalid_type' ? 'must be a whole number' : undefined) })
    .int()
    .min(least)
    .max(most);

/** A time in an answer. */
export const time = z.string().meta({ format: 'date-time' });
export const iso = (date: Date | null): string | null => date?.toISOString() ?? null;

export class IdPath extends dtoOf(z.object({ id: wholeNumber(1) })) {}
export class NamePath extends dtoOf(z.object({ name: plainName })) {}
