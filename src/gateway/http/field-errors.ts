import type { z } from 'zod';
import type { FieldError } from './problem';

const KINDS: Record<string, string> = {
  int: 'a whole number',
  object: 'an object',
  record: 'an object',
  array: 'a list',
  boolean: 'true or false',
  string: 'text',
};

/** Words that continue a sentence begun by the field's name, for schemas that give none of their own. */
const wording: z.core.$ZodErrorMap = (issue) => {
  switch (issue.code) {
    case 'invalid_type':
      return issue.input === undefined ? 'is required' : `must be ${KINDS[issue.expected] ?? `a ${issue.expected}`}`;
    case 'invalid_value':
      return `must be one of: ${issue.values.join(', ')}`;
    case 'too_big':
      if (issue.origin === 'string') return `is over the limit of ${issue.maximum} characters`;
      return issue.origin === 'array'
        ? `is over the limit of ${issue.maximum} items`
        : `must be at most ${issue.maximum}`;
    case 'too_small':
      return issue.origin === 'string' || issue.origin === 'array'
        ? 'must not be empty'
        : `must be at least ${issue.minimum}`;
    case 'unrecognized_keys':
      return `is not known here; the fields are ${Object.keys((issue.inst as z.ZodObject).shape).join(', ')}`;
    case 'invalid_key':
      return `is a name that ${issue.issues[0]?.message}`;
    default:
      return undefined;
  }
};

function fieldErrors(issue: z.core.$ZodIssue, whole: string): FieldError[] {
  const paths = issue.code === 'unrecognized_keys' ? issue.keys.map((key) => [...issue.path, key]) : [issue.path];
  return paths.map((path) => ({ field: path.join('.').slice(0, 300) || whole, message: issue.message }));
}

/** The value as the schema makes it, or what is wrong with it. `whole` names the value itself in an error. */
export function checkInput<T>(
  schema: z.ZodType<T>,
  value: unknown,
  whole: string,
): { data: T } | { errors: FieldError[] } {
  const result = schema.safeParse(value, { error: wording });
  return result.success
    ? { data: result.data }
    : { errors: result.error.issues.flatMap((issue) => fieldErrors(issue, whole)) };
}
