import type { WhyDto } from '../../../intake/status/why.dto';
import { groupBy } from '../../../platform/util/group-by';
import { tableText } from '../../terminal/table';
import { firstFew } from '../../terminal/text';

/* The tables of `jsched why`, with each controller's verdict on a build. */

type Verdict = WhyDto['controllers'][number];

interface Group {
  text: string;
  verdicts: Verdict[];
}

/** Messages for one reason may hold a time or an address, and so differ for every controller. */
const MAX_ROWS_PER_REASON = 4;

/** The verdict's message, without the controller's name at its start. */
function verdictText({ controller, objection }: Verdict): string {
  if (!objection) return 'has room for it';
  const { message } = objection;
  return message.startsWith(`${controller} `) ? message.slice(controller.length + 1) : message;
}

/** The largest first. */
function groupsOf(verdicts: Verdict[], read: (verdict: Verdict) => string): Group[] {
  return [...groupBy(verdicts, read)]
    .map(([text, alike]) => ({ text, verdicts: alike }))
    .sort((a, b) => b.verdicts.length - a.verdicts.length);
}

function rowsOf({ text: reason, verdicts }: Group): Group[] {
  const rows = groupsOf(verdicts, verdictText);
  if (rows.length <= MAX_ROWS_PER_REASON) return rows;
  const rest = rows.splice(MAX_ROWS_PER_REASON - 1).flatMap((row) => row.verdicts);
  return [...rows, { text: `${reason.replaceAll('_', ' ')}, in other ways; --all shows each`, verdicts: rest }];
}

/**
 * One line for all controllers with the same verdict. Lines with room come first, and warm controllers first in a line.
 */
export function groupedVerdicts(verdicts: Verdict[]): string {
  const warmFirst = verdicts.toSorted((a, b) => Number(b.warm) - Number(a.warm));
  const reasons = groupsOf(warmFirst, ({ objection }) => objection?.reason ?? '');
  return tableText(reasons.sort((a, b) => Number(!b.text) - Number(!a.text)).flatMap(rowsOf), {
    COUNT: (row) => row.verdicts.length,
    CONTROLLERS: (row) => firstFew(row.verdicts.map(({ controller }) => controller)),
    'FREE SLOTS': (row) => row.verdicts.reduce((sum, { freeSlots }) => sum + freeSlots, 0),
    WARM: (row) => row.verdicts.filter(({ warm }) => warm).length,
    VERDICT: (row) => row.text,
  });
}

export const eachVerdict = (verdicts: Verdict[]): string =>
  tableText(verdicts, {
    CONTROLLER: ({ controller }) => controller,
    'FREE SLOTS': ({ freeSlots }) => freeSlots,
    WARM: ({ warm }) => warm,
    VERDICT: verdictText,
  });
