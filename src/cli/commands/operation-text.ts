import { isOver, PHASES } from '../../maintenance/operation';
import type { OperationDto } from '../../maintenance/operations.dto';
import { type Columns, fieldsOf, tableOf } from '../terminal/table';
import { sizeText } from '../../platform/text/size-text';
import { counted, elapsed, localTime, printable, someOf, span } from '../terminal/text';

type Step = OperationDto['steps'][number];

const pluginsOf = ({ plugins }: OperationDto) => plugins.map(({ name, version }) => `${name} ${version}`);
const kindOf = ({ kind, dryRun }: OperationDto) => (dryRun ? `${kind}, dry run` : kind);
const statusOf = ({ status, reason }: OperationDto) => (status === 'running' && reason ? 'stopping' : status);

export const titleOf = (operation: OperationDto): string => `Operation ${operation.id} (${kindOf(operation)})`;

export const progressOf = ({ steps }: OperationDto): string =>
  `${steps.filter(({ phase }) => isOver(phase)).length}/${steps.length}`;

/** As "2 waiting, 47 done, 1 failed". */
function tallyOf({ steps }: OperationDto): string {
  const counts = PHASES.map((phase) => [steps.filter((step) => step.phase === phase).length, phase] as const);
  return counts.flatMap(([amount, phase]) => (amount > 0 ? `${amount} ${phase}` : [])).join(', ');
}

export const stepText = ({ controller, phase, note }: Step): string =>
  `${controller}: ${phase}${note ? ` (${note})` : ''}`;

export const OPERATION_COLUMNS: Columns<OperationDto> = {
  ID: ({ id }) => id,
  KIND: ({ kind, dryRun }) => (dryRun ? `${kind},dry-run` : kind),
  STATUS: statusOf,
  ENDED: progressOf,
  BEGAN: ({ createdAt }) => localTime(createdAt),
  BY: ({ createdBy }) => createdBy,
  CONTROLLERS: ({ steps }) => someOf(steps.map(({ controller }) => controller)),
  NOTE: (operation) => operation.reason ?? someOf(pluginsOf(operation)),
};

function cleanedText({ steps, dryRun }: OperationDto): string[] {
  const rows = steps.flatMap(({ controller, cleaned }) => cleaned.map((it) => ({ controller, ...it })));
  if (rows.length === 0) return [];
  const table = tableOf(rows, {
    CONTROLLER: ({ controller }) => controller,
    WHAT: ({ what }) => what,
    JOB: ({ job }) => job,
    COUNT: ({ count, spared }) => (spared ? null : count),
    SIZE: ({ bytes, spared }) => (spared ? null : sizeText(bytes)),
    WHY: ({ why, spared }) => (spared ? `spared: ${spared}` : why),
  });
  const size = sizeText(rows.reduce((sum, { bytes }) => sum + bytes, 0));
  return [table, dryRun ? `These would free ${size}. Nothing was removed.` : `These freed ${size}.`];
}

const stepsTable = ({ steps }: OperationDto) =>
  tableOf(steps, {
    CONTROLLER: ({ controller }) => controller,
    PHASE: ({ phase }) => phase,
    SINCE: ({ since }) => localTime(since),
    NOTE: ({ note }) => note,
  });

export function operationText(operation: OperationDto): string[] {
  const { createdAt, finishedAt } = operation;
  const fields = fieldsOf({
    Operation: `${operation.id} (${kindOf(operation)})`,
    Status: statusOf(operation),
    Reason: operation.reason,
    Plugins: pluginsOf(operation),
    Controllers: tallyOf(operation),
    Batch: operation.batch,
    Deadline: span(operation.deadline),
    'Allow gaps': operation.allowGaps || null,
    Began: `${localTime(createdAt)}, by ${operation.createdBy}`,
    Ended: finishedAt && `${localTime(finishedAt)}, after ${elapsed(createdAt, finishedAt)}`,
  });
  return [fields, stepsTable(operation), ...cleanedText(operation)];
}

export function beginningOf(operation: OperationDto): string {
  const { steps, batch, plugins } = operation;
  const due = steps.filter(({ phase }) => phase !== 'skipped').length;
  const what = plugins.length > 0 ? `${pluginsOf(operation).join(', ')} on ` : '';
  return `${what}${counted(due, 'controller')}${due > batch ? `, ${batch} at a time` : ''}`;
}

/** For a dry run that began nothing. */
export function plannedText(operation: OperationDto): string[] {
  const table = tableOf(operation.steps, {
    CONTROLLER: ({ controller }) => controller,
    STEP: ({ phase }) => (phase === 'skipped' ? 'skip' : operation.kind),
    NOTE: ({ note }) => note,
  });
  return [table, printable(`It would ${operation.kind} ${beginningOf(operation)}. Nothing was begun.`)];
}

export function endedText(operation: OperationDto): string[] {
  const { status, reason, createdAt, finishedAt } = operation;
  const end = `${titleOf(operation)} ended as ${status} after ${elapsed(createdAt, finishedAt)}: ${tallyOf(operation)}.`;
  return [...cleanedText(operation), printable(reason ? `${end} Reason: ${reason}.` : end)];
}
