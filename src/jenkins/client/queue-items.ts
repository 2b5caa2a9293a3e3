import { clip } from '../../platform/text/words';
import { type ExecutionRef, parseExecutionUrl } from '../syntax/job-name';
import { markerIn, type RunAction } from '../syntax/marker';
import { requireWholeNumber } from './response-limits';

/* Reads the items of Jenkins' queue. */

export interface JenkinsQueueItem {
  id: number;
  marker: string | null;
  why: string;
  /** Something other than the lack of an executor holds it back, such as a lock, a throttle or another run of its job. */
  blocked: boolean;
  /** No node that is online has its label, or it has waited for an executor for over ten minutes. */
  stuck: boolean;
  /** How long it has waited for an executor. */
  waitedMs: number;
  /** For a `node` block or a matrix's configuration: the execution that it belongs to. */
  partOf: ExecutionRef | null;
}

export interface ExportedQueueItem {
  id: number;
  why?: string;
  blocked?: boolean;
  stuck?: boolean;
  buildableStartMilliseconds?: number;
  task?: { _class?: string; url?: string } | null;
  actions?: ((RunAction & { causes?: { upstreamBuild?: number }[] }) | null)[];
}

export const QUEUE_ITEM_FIELDS =
  'id,why,blocked,stuck,buildableStartMilliseconds,task[url],' +
  'actions[causes[note,upstreamProject,upstreamBuild],parameters[name,value]]';

const MAX_WHY_LENGTH = 1000;

function executionOf({ task, actions = [] }: ExportedQueueItem): ExecutionRef | null {
  if (task?._class?.endsWith('$PlaceholderTask')) return parseExecutionUrl(String(task.url));
  if (task?._class !== 'hudson.matrix.MatrixConfiguration') return null;
  const causes = actions.flatMap((action): { upstreamBuild?: number }[] => action?.causes ?? []);
  return parseExecutionUrl(`${task.url}${causes.find((cause) => cause.upstreamBuild)?.upstreamBuild}`);
}

/** `now` is by the controller's clock. */
export const readQueueItem = (item: ExportedQueueItem, now: number): JenkinsQueueItem => ({
  id: requireWholeNumber("queue item's id", item.id, Number.MAX_SAFE_INTEGER),
  marker: markerIn(item.actions),
  why: clip(String(item.why ?? ''), MAX_WHY_LENGTH),
  blocked: item.blocked === true,
  stuck: item.stuck === true,
  waitedMs: now - (item.buildableStartMilliseconds ?? now),
  partOf: executionOf(item),
});
