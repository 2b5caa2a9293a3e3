import { z } from 'zod';
import { TIME_UNIT_MS } from '../../../jenkins/job-xml/facts/required-resources';
import { MAX_LABEL_LENGTH } from '../../../jenkins/syntax/label-expression';
import { isResourceName, RESOURCE_NAME_RULE, resourceNameOf } from '../../../jobs/wanted-resources';
import { clip } from '../../../platform/text/words';
import type { LockRequest } from '../../../scheduler/locks/lock-claim.entity';
import { StepFailure } from '../fleet-step';

// Reads the arguments of a `lock` step. The rules and their words are those of the Lockable Resources plugin.

/** Blank is the same as left out. */
const text = z
  .string()
  .max(10_000)
  .nullish()
  .transform((given) => resourceNameOf(given ?? ''));
const whole = z.coerce.number().int().default(0);
const flag = z.boolean().default(false);

const part = {
  resource: text.refine(isResourceName, RESOURCE_NAME_RULE),
  label: text,
  quantity: whole,
  reason: text.transform((reason) => clip(reason, 500)),
};

export const lockArgs = z.strictObject({
  ...part,
  extra: z.array(z.strictObject(part)).max(100).nullish(),
  variable: text.refine((name) => isResourceName(name) && !name.includes('='), 'must be the name of a variable'),
  skipIfLocked: flag,
  inversePrecedence: flag,
  priority: whole,
  resourceSelectStrategy: text,
  timeoutForAllocateResource: whole,
  timeoutUnit: text,
});
export type LockArgs = z.infer<typeof lockArgs>;

type Part = Pick<LockArgs, keyof typeof part>;

const titleOf = ({ resource, label, quantity, reason }: Part) =>
  (label ? `Label: ${label}${quantity > 0 ? `, Quantity: ${quantity}` : ''}` : `Resource: ${resource}`) +
  (reason && `, Reason: ${reason}`);

function timeoutOf({ timeoutForAllocateResource: amount, timeoutUnit }: LockArgs): LockRequest['timeout'] {
  const wanted = timeoutUnit.toUpperCase() || 'MINUTES';
  const [, unitMs] = Object.entries(TIME_UNIT_MS).find(([unit]) => unit === wanted) ?? [];
  if (!unitMs) throw new StepFailure(`Invalid timeoutUnit: ${timeoutUnit}`);
  return amount > 0 ? { ms: amount * unitMs, text: `${amount} ${wanted.toLowerCase()}` } : undefined;
}

/** Throws a `StepFailure` if the arguments don't go together. */
export function requestOf(args: LockArgs): LockRequest {
  const { variable, reason, priority, inversePrecedence, skipIfLocked, resourceSelectStrategy: strategy } = args;
  const extra = args.extra ?? [];
  const parts = args.resource || args.label || extra.length === 0 ? [args, ...extra] : extra;
  const fault =
    (parts.some(({ resource, label }) => !resource && !label) &&
      'Either resource label or resource name must be specified.') ||
    (priority !== 0 &&
      inversePrecedence &&
      'The "inverse precedence" option is not compatible with "queue priority" option!') ||
    (parts.some(({ resource, label }) => resource && label) &&
      'Resource label and resource name cannot be specified simultaneously.') ||
    (!/^(sequential|random|)$/i.test(strategy) &&
      `The strategy "${strategy}" is not supported. Valid options are sequential, random.`) ||
    (parts.map(({ label }) => label).join('').length > MAX_LABEL_LENGTH &&
      `lock: the labels are over the limit of ${MAX_LABEL_LENGTH} characters`);
  if (fault) throw new StepFailure(fault);
  return {
    wants: parts.map(({ resource, label, quantity }) =>
      label ? { label, quantity: Math.max(0, quantity) } : { names: [resource], quantity: 0 },
    ),
    variable,
    reason: reason || undefined,
    priority,
    inversePrecedence,
    random: strategy.toLowerCase() === 'random',
    skipIfLocked,
    timeout: timeoutOf(args),
    title:
      extra.length > 0
        ? parts.map((it) => `{${titleOf(it)}}`).join(',')
        : titleOf(args) + (priority === 0 ? '' : `, Priority: ${priority}`),
  };
}
