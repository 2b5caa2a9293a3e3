import { isFinalPhase, STEP_PHASES } from '../../../operations/maintenance/operation';
import type { OperationDto } from '../../../operations/maintenance/operations.dto';
import { sizeText } from '../../../platform/text/size-text';
import { type Columns, fieldsText, tableText } from '../../terminal/table';
import { counted, elapsed, firstFew, localTime, printable, secondsText } from '../../terminal/text';

/* How maintenance operations are printed. */

type Step = OperationDto['steps'][number];

const pluginsOf = ({ plugins }: OperationDto) => plugins.map(({ name, version }) => `${name} ${version}`);
const kindOf = ({ kind, dryRun }: OperationDto) => (dryRun ? `${kind}, dry run` : kind);
const statusOf = ({ status, reason }: OperationDto) => (status === 'running' && reason ? 'stopping' : status);

export const operationTitle = (operation: OperationDto): string => `Operation ${operation.id} (${kindOf(operation)})`;

export const progressOf = ({ steps }: OperationDto): string =>
  `${steps.filter(({ phase }) => isFinalPhase(phase)).length}/${steps.length}`;

/** As "2 waiting, 47 done, 1 failed". */
function tallyOf({ steps }: OperationDto): string {
  const counts = STEP_PHASES.map((phase) => [steps.filter((step) => step.phase === phase).length, phase] as const);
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
  CONTROLLERS: ({ steps }) => firstFew(steps.map(({ controller }) => controller)),
  NOTE: (operation) => operation.reason ?? firstFew(pluginsOf(operation)),
};

function cleanedText({ steps, dryRun }: OperationDto): string[] {
  const rows = steps.flatMap(({ controller, cleaned }) => cleaned.map((it) => ({ controller, ...it })));
  if (rows.length === 0) return [];
  const table = tableText(rows, {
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
  tableText(steps, {
    CONTROLLER: ({ controller }) => controller,
    PHASE: ({ phase }) => phase,
    SINCE: ({ since }) => localTime(since),
    NOTE: ({ note }) => note,
  });

export function operationText(operation: OperationDto): string[] {
  const { createdAt, finishedAt } = operation;
  const fields = fieldsText({
    Operation: `${operation.id} (${kindOf(operation)})`,
    Status: statusOf(operation),
    Reason: operation.reason,
    Plugins: pluginsOf(operation),
    Controllers: tallyOf(operation),
    Batch: operation.batch,
    Deadline: secondsText(operation.deadline),
    'Allow gaps': operation.allowGaps || null,
    Began: `${localTime(createdAt)}, by ${operation.createdBy}`,
    Ended: finishedAt && `${localTime(finishedAt)}, after ${elapsed(createdAt, finishedAt)}`,
  });
  return [fields, stepsTable(operation), ...cleanedText(operation)];
}

export function scopeText(operation: OperationDto): string {
  const { steps, batch, plugins } = operation;
  const due = steps.filter(({ phase }) => phase !== 'skipped').length;
  const what = plugins.length > 0 ? `${pluginsOf(operation).join(', ')} on ` : '';
  return `${what}${counted(due, 'controller')}${due > batch ? `, ${batch} at a time` : ''}`;
}

/** The steps that a dry run would have taken. */
export function plannedText(operation: OperationDto): string[] {
  const table = tableText(operation.steps, {
    CONTROLLER: ({ controller }) => controller,
    STEP: ({ phase }) => (phase === 'skipped' ? 'skip' : operation.kind),
    NOTE: ({ note }) => note,
  });
  return [table, printable(`It would ${operation.kind} ${scopeText(operation)}. Nothing was begun.`)];
}

export function endedText(operation: OperationDto): string[] {
  const { status, reason, createdAt, finishedAt } = operation;
  const end = `${operationTitle(operation)} ended as ${status} after ${elapsed(createdAt, finishedAt)}: ${tallyOf(operation)}.`;
  return [...cleanedText(operation), printable(reason ? `${end} Reason: ${reason}.` : end)];
}
