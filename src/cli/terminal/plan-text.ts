import { structuredPatch } from 'diff';
import type { Plan } from '../../gateway/http/plan';
import { printable, printableLines } from './text';

/* Prints what saving would change, for `--dry-run`. */

const MARKS = { create: '+', update: '~', none: '=' };
const DIFF_TIMEOUT_MS = 2000;

const isLong = (value: unknown) => typeof value === 'string' && value.includes('\n');
const linesOf = (value: unknown) => (typeof value === 'string' ? `${value}\n` : '');
const shown = (value: unknown) => (value === null ? 'nothing' : printable(JSON.stringify(value)));

function difference(before: unknown, after: unknown): string[] {
  const patch = structuredPatch('', '', linesOf(before), linesOf(after), '', '', {
    context: 2,
    timeout: DIFF_TIMEOUT_MS,
  });
  if (!patch) return ['differs in too many lines to compare'];
  if (patch.hunks.length === 0) return ['a secret in it changes'];
  return patch.hunks.flatMap(({ newStart, lines }) => [`@@ line ${newStart}`, ...lines.map(printableLines)]);
}

function changeLines({ field, before, after }: Plan['changes'][number], action: Plan['action']): string[] {
  if (isLong(before) || isLong(after)) return [`${field}:`, ...difference(before, after).map((line) => `  ${line}`)];
  return [action === 'create' ? `${field}: ${shown(after)}` : `${field}: ${shown(before)} -> ${shown(after)}`];
}

export const planHeading = (title: string, { action }: Plan): string => `${MARKS[action]} ${printable(title)}`;

/** A heading, and below it each field that would change. */
export function planText(title: string, plan: Plan): string {
  const lines = plan.changes.flatMap((change) => changeLines(change, plan.action));
  return [planHeading(title, plan), ...lines.map((line) => `    ${line}`)].join('\n');
}
