import { clip } from '../../platform/text/words';
import type { Space } from '../../platform/util/free-space';
import { JenkinsError } from '../jenkins-error';
import { executionKey, type ExecutionRef, parseExecutionUrl } from '../syntax/job-name';
import { MARKER_FIELDS, markerIn, type RunAction } from '../syntax/marker';
import { CHECKOUT_FIELDS, type CheckoutAction, type Checkouts, checkoutsIn } from './checkouts';
import { type JenkinsHttp, responseHeader } from './jenkins-http';
import {
  type LabelledComputer,
  type NodeLabels,
  type NodeUsage,
  readNodeLabels,
  readNodeUsage,
  USAGE_FIELDS,
} from './node-labels';
import { type ExportedQueueItem, type JenkinsQueueItem, QUEUE_ITEM_FIELDS, readQueueItem } from './queue-items';
import { overResponseLimit, requireShortText, requireWholeNumber } from './response-limits';

export interface RunningExecution {
  /** Null for work that is no job's build. */
  ref: ExecutionRef | null;
  queueId: number | null;
  marker: string | null;
  checkouts: Checkouts;
  /** How many executors of the built-in node the execution holds. */
  executors: number;
}

/** A Pipeline between two `node` blocks will need an executor, which only without agents must be the built-in node's. */
export const slotsHeldBy = ({ executors }: RunningExecution, hasAgents: boolean): number =>
  hasAgents ? executors : Math.max(1, executors);

/** What one poll finds on a controller. */
export interface ControllerObservation {
  /** The `X-Jenkins-Session`, which changes with every start of Jenkins. */
  session: string;
  version: string;
  executors: number;
  /** Why the built-in node is offline, or null. */
  offline: string | null;
  labels: NodeLabels;
  /** Whether any node is offline, the built-in one included. */
  hasOfflineNode: boolean;
  queue: JenkinsQueueItem[];
  running: RunningExecution[];
  /** The total length of the poll's responses, in characters. */
  size: number;
}

interface Executor {
  currentExecutable?: { url?: string; queueId?: number; actions?: (RunAction & CheckoutAction)[] } | null;
}

interface Computer extends LabelledComputer {
  _class?: string;
  numExecutors: number;
  offline?: boolean;
  offlineCauseReason?: string;
  executors?: Executor[];
  oneOffExecutors?: Executor[];
}

const MAX_EXECUTORS = 10_000;
const MAX_PLUGINS = 5000;
/** The most characters that are kept of Jenkins' reason for an offline node. */
const MAX_REASON_LENGTH = 1000;

const EXECUTABLE = `currentExecutable[url,queueId,actions[${MARKER_FIELDS},${CHECKOUT_FIELDS}]]`;
const COMPUTERS = `computer[numExecutors,offline,offlineCauseReason,assignedLabels[name],executors[${EXECUTABLE}],oneOffExecutors[${EXECUTABLE}]]`;

/** A Pipeline shows once for the run, which has the marker, and once for each `node` block, which has the executor. */
function executionsOn(computers: Computer[], builtIn: Computer): RunningExecution[] {
  const executions = new Map<string | number, RunningExecution>();
  const add = ({ currentExecutable: work }: Executor, executors: number) => {
    if (!work) return;
    const ref = parseExecutionUrl(work.url ?? '');
    const marker = markerIn(work.actions);
    const key = ref ? executionKey(ref) : executions.size;
    const known = executions.get(key);
    const queueId = Number.isSafeInteger(work.queueId) ? Number(work.queueId) : null;
    if (!known) executions.set(key, { ref, queueId, marker, checkouts: checkoutsIn(work.actions), executors });
    else Object.assign(known, { marker: known.marker ?? marker, executors: known.executors + executors });
  };
  for (const computer of computers) for (const executor of computer.oneOffExecutors ?? []) add(executor, 0);
  for (const computer of computers)
    for (const executor of computer.executors ?? []) add(executor, Number(computer === builtIn));
  return [...executions.values()];
}

/** Requests about a controller as a whole. No response here grows with the number of its jobs or their histories. */
export class ControllerCalls {
  constructor(private readonly http: JenkinsHttp) {}

  async queue(timeoutMs?: number): Promise<{ items: JenkinsQueueItem[]; session?: string; size: number }> {
    const { body, response, size } = await this.http.read<{ items?: ExportedQueueItem[] }>(
      '/queue',
      `items[${QUEUE_ITEM_FIELDS}]`,
      timeoutMs,
    );
    if (!Array.isArray(body.items)) throw new JenkinsError('garbled', "an answer that is not Jenkins' queue");
    const now = Date.parse(responseHeader(response, 'date') ?? '') || Date.now();
    const items = body.items.map((item) => readQueueItem(item, now));
    return { items, session: responseHeader(response, 'x-jenkins-session'), size };
  }

  /**
   * Reads the queue and then the executors. Work moves in that direction, so nothing is missed between the two reads.
   */
  async observe(timeoutMs?: number): Promise<ControllerObservation> {
    const queue = await this.queue(timeoutMs);
    const { body, response, size } = await this.http.read<{ computer?: Computer[] }>('/computer', COMPUTERS, timeoutMs);
    const computers = Array.isArray(body.computer) ? body.computer : [];
    const builtIn = computers.find((computer) => computer._class?.endsWith('$MasterComputer')) ?? computers[0];
    const version = responseHeader(response, 'x-jenkins');
    const session = responseHeader(response, 'x-jenkins-session');
    if (!builtIn || !version || !session) throw new JenkinsError('garbled', "an answer without Jenkins' headers");
    if (session !== queue.session) throw new JenkinsError('unanswered', 'two Jenkins processes answered in turn');
    return {
      session: requireShortText('X-Jenkins-Session', session, 64),
      version: requireShortText('X-Jenkins', version, 255),
      executors: requireWholeNumber('numExecutors', builtIn.numExecutors, MAX_EXECUTORS),
      offline: builtIn.offline
        ? clip(String(builtIn.offlineCauseReason || 'no reason given'), MAX_REASON_LENGTH)
        : null,
      labels: readNodeLabels(
        builtIn,
        computers.filter((computer) => computer !== builtIn),
      ),
      hasOfflineNode: computers.some(({ offline }) => offline),
      queue: queue.items,
      running: executionsOn(computers, builtIn),
      size: queue.size + size,
    };
  }

  async nodeUsage(): Promise<NodeUsage> {
    const { body } = await this.http.read<{ computer?: LabelledComputer[] }>('/computer', USAGE_FIELDS);
    return readNodeUsage(body.computer ?? []);
  }

  async session(timeoutMs?: number): Promise<string | undefined> {
    return responseHeader((await this.http.read('', 'quietingDown', timeoutMs)).response, 'x-jenkins-session');
  }

  async quietingDown(timeoutMs?: number): Promise<boolean> {
    return (await this.http.read<{ quietingDown?: boolean }>('', 'quietingDown', timeoutMs)).body.quietingDown === true;
  }

  /** The description of the user that we log in as. Null on a Jenkins that has no users. */
  async ownDescription(timeoutMs?: number): Promise<string | null> {
    try {
      return (
        (await this.http.read<{ description?: string | null }>('/me', 'description', timeoutMs)).body.description ?? ''
      );
    } catch (error) {
      if (error instanceof JenkinsError && [403, 404].includes(error.status)) return null;
      throw error;
    }
  }

  /** Needs no special permission, as every user may configure itself. */
  async setOwnDescription(description: string, timeoutMs?: number): Promise<void> {
    await this.http.post('/me/submitDescription', { form: [['description', description]], expect: [302], timeoutMs });
  }

  /** The controller's clock, to the second. A proxy that sets the `Date` header itself shows its own clock here. */
  async time(timeoutMs?: number): Promise<number> {
    return Date.parse(responseHeader((await this.http.read('', 'quietingDown', timeoutMs)).response, 'date') ?? '');
  }

  /** A safe restart: Jenkins waits for its builds, answers 503 for 10 s, and restarts. If it can't, it answers 500. */
  async restart(): Promise<void> {
    await this.http.post('/safeRestart', { expect: [302] });
  }

  /** The built-in node's disk space as Jenkins last measured it, which it does once an hour. */
  async diskSpace(): Promise<Space | null> {
    type Monitored = { monitorData?: Record<string, { size?: number; totalSize?: number } | null> };
    const { body } = await this.http.read<Monitored>('/computer/(built-in)', 'monitorData[*]');
    const { size, totalSize } = body.monitorData?.['hudson.node_monitors.DiskSpaceMonitor'] ?? {};
    return size === undefined ? null : { free: size, total: totalSize ?? 0 };
  }

  /** The active plugins and their versions, or null if the user may not see them. */
  async plugins(): Promise<Record<string, string> | null> {
    try {
      const { body } = await this.http.read<{ plugins?: { shortName: string; version: string; active: boolean }[] }>(
        '/pluginManager',
        'plugins[shortName,version,active]',
      );
      const active = (body.plugins ?? []).filter((plugin) => plugin.active);
      if (active.length > MAX_PLUGINS) throw overResponseLimit(MAX_PLUGINS, 'plugins');
      return Object.fromEntries(
        active.map((it) => [
          requireShortText('shortName', it.shortName, 255),
          requireShortText('version', it.version, 255),
        ]),
      );
    } catch (error) {
      if (error instanceof JenkinsError && error.status === 403) return null;
      throw error;
    }
  }

  /** Creates nothing: Jenkins checks the permission first, and then refuses the request for lack of a name. */
  async mayCreateJobs(): Promise<boolean> {
    try {
      await this.http.post('/createItem');
      return true;
    } catch (error) {
      if (error instanceof JenkinsError && error.kind === 'status') return error.status !== 403;
      throw error;
    }
  }
}
