import { type ImportOutcome, isImported } from '../../../interop/import/command-line/import-outcome';
import type { ResourceImport } from '../../../interop/import/command-line/import-resources';
import type { ImportDto, ImportFinding } from '../../../interop/import/import.dto';
import { groupBy } from '../../../platform/util/group-by';
import { tableText } from '../../terminal/table';
import { counted, pairsText, printable } from '../../terminal/text';

const ACTIONS = { create: 'new', update: 'updated', none: 'unchanged', keep: 'kept as it is here' };
const LEVELS = { blocks: 'Blocked', attention: 'Attention', note: 'Note' };
const VERDICTS = {
  ready: 'ready',
  attention: 'in need of attention',
  blocked: 'blocked',
  refused: 'refused',
  skipped: 'skipped',
};

const ifImported = (read: (job: ImportDto) => unknown) => (outcome: ImportOutcome) =>
  isImported(outcome) ? read(outcome) : null;

const findingLines = ({ level, message, cure }: ImportFinding): string[] => [
  `  ${LEVELS[level]}: ${message}`,
  `    ${cure}`,
];

function remarks(outcome: ImportOutcome): string[] {
  const lines = isImported(outcome)
    ? outcome.findings.flatMap(findingLines)
    : [`  ${outcome.verdict === 'refused' ? 'Refused' : 'Skipped'}: ${outcome.reason}`];
  return lines.length > 0 ? [[outcome.name, ...lines].map(printable).join('\n')] : [];
}

/** Empty if the source has no lockable resources. */
export function resourcesText({ items, problem }: ResourceImport): string {
  if (problem)
    return printable(`Lockable resources were not read: ${problem} Define them with "jsched resources save".`);
  if (items.length === 0) return '';
  const counts = [...groupBy(items, ({ action }) => action)].map(
    ([action, { length }]) => `${length} ${action === 'refused' ? action : ACTIONS[action]}`,
  );
  const refusals = items.flatMap(({ name, reason }) => (reason ? printable(`  Refused ${name}: ${reason}`) : []));
  return [`${counted(items.length, 'lockable resource')}: ${counts.join(', ')}.`, ...refusals].join('\n');
}

/** The report of `jsched import`, as blocks of text. */
export function importText(outcomes: ImportOutcome[], dryRun: boolean): string[] {
  if (outcomes.length === 0) return ['No job is there to be imported.'];
  const table = tableText(outcomes, {
    JOB: ({ name }) => name,
    KIND: ifImported(({ kind }) => kind),
    VERDICT: ({ verdict }) => verdict,
    IMPORT: ifImported(({ action, stage }) => (stage === 'imported' ? ACTIONS[action] : stage)),
    NEXT: ifImported(({ nextBuildNumber }) => nextBuildNumber),
    CONTROLLERS: ifImported(({ controllers }) => controllers.length),
    REQUIRES: ifImported(({ requires }) =>
      [requires.labels ?? [], requires.language ?? [], pairsText(requires.tools ?? {})].flat(),
    ),
  });
  const byVerdict = groupBy(outcomes, ({ verdict }): string => verdict);
  const counts = Object.entries(VERDICTS).flatMap(([verdict, words]) => {
    const count = byVerdict.get(verdict)?.length;
    return count ? `${count} ${words}` : [];
  });
  const next = dryRun
    ? 'This was a dry run: nothing was imported.'
    : 'Until "jsched cutover", the source goes on building them, and their triggers are off here.';
  return [table, ...outcomes.flatMap(remarks), `${counted(outcomes.length, 'job')}: ${counts.join(', ')}. ${next}`];
}
