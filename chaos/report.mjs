import { groupBy } from './check/group-by.mjs';
import { RULES } from './check/rules.mjs';

const EXAMPLES = 3;

const counted = (items, keyOf) =>
  [...groupBy(items, keyOf)]
    .sort(([a], [b]) => a.localeCompare(b))
    .map(([key, group]) => `${group.length} ${key}`)
    .join(', ') || 'none';

/** The verdict in words. */
export function report({ violations, figures }, { struck, spells, hostile }) {
  const byRule = groupBy(violations, ({ rule }) => rule);
  const count = (rule) => byRule.get(rule)?.length ?? 0;
  const overlapping = spells.filter((one) =>
    spells.some((other) => other.kind !== one.kind && other.from < one.to && one.from < other.to),
  );
  const rows = [
    ['Builds accepted', figures.accepted],
    ['Final statuses', counted(figures.finalStatuses, String)],
    ['Executions', figures.executions],
    ['Attempts lost to a fault', figures.lostAttempts],
    ['Stale executions', counted(figures.stale, String)],
    ["Jenkins' own replays", counted(figures.replays, String)],
    ['Locks held', `${figures.holds}, of which ${figures.staleHolds} by a stale execution`],
    ['Children', `${figures.children}, of which ${figures.childrenOfReruns} had their parent rerun`],
    ['Waiting reasons seen', counted(figures.waitingReasons, String)],
    ['Webhooks', `${figures.webhooks} taken, ${figures.webhooksFailed} failed by the receiver`],
    ['Faults', `${struck.length} of ${new Set(struck).size} kinds`],
    ['Spells of a fault', `${spells.length}, of which ${overlapping.length} overlapped another fault`],
    ['Hostile inputs', counted(hostile.played, ({ name }) => name)],
    ['Time fit for dispatch', `${figures.calmSeconds} of ${figures.seconds} s`],
    ['Builds without an end', count('no-end')],
    ['`never` builds run twice', count('never-ran-twice')],
    ['Statuses contradicted', count('contradicted')],
  ];
  const lines = rows.map(([name, value]) => `${name.padEnd(26)}${value}`);
  lines.push('');
  for (const promise of new Set(Object.values(RULES))) {
    const broken = [...byRule].filter(([rule]) => RULES[rule] === promise);
    lines.push(`Promise ${promise} ${broken.length > 0 ? 'BROKEN' : 'held'}`);
    for (const [rule, found] of broken)
      lines.push(`  ${rule}: ${found.length}`, ...found.slice(0, EXAMPLES).map(({ detail }) => `    ${detail}`));
  }
  return lines.join('\n');
}
