import { executionPath, type ExecutionRef, jobPath } from '../syntax/job-name';
import { MARKER_FIELDS, markerIn, type RunAction } from '../syntax/marker';
import { CHECKOUT_FIELDS, type CheckoutAction, type Checkouts, checkoutsIn } from './checkouts';
import { type JenkinsHttp, type JenkinsResponse, nullIfMissing, responseHeader } from './jenkins-http';
import { requireWholeNumber, UnusableResponseError } from './response-limits';

export const RESULTS = ['SUCCESS', 'UNSTABLE', 'FAILURE', 'NOT_BUILT', 'ABORTED'] as const;
export type JenkinsResult = (typeof RESULTS)[number];

/** One run of a job on a controller. */
export interface Execution {
  /** The `X-Jenkins-Session` of the response that this was read from. */
  session: string;
  number: number;
  marker: string | null;
  /** Null until the execution has completely finished: Jenkins sets a result early, and may still worsen it. */
  result: JenkinsResult | null;
  durationMs: number;
  /** Who or what interrupted the execution, in Jenkins' words. */
  interruption: string | null;
  checkouts: Checkouts;
  /** Without passwords, whose values Jenkins doesn't give. */
  parameters: Record<string, string | boolean>;
}

export interface QueueItemState {
  marker: string | null;
  cancelled: boolean;
  /** The number of the item's execution. Null while the item waits, and for a moment after it has left the queue. */
  number: number | null;
}

export interface ExecutionArtifact {
  path: string;
  name: string;
}

interface Run {
  number: number;
  building?: boolean;
  inProgress?: boolean;
  result?: JenkinsResult | null;
  duration?: number;
  actions?: ((RunAction & CheckoutAction) | null)[];
}

const RUN =
  'number,building,inProgress,result,duration,' +
  `actions[causes[note,upstreamProject,shortDescription],parameters[name,value],${CHECKOUT_FIELDS}]`;
const RECENT_BUILDS = 25;
const ALL_BUILDS = 1000;
const DOWNLOAD_TIMEOUT_MS = 6 * 3_600_000;
/**
 * Path segments that lead to other pages. For the last two, Jenkins 2.568 sends the folder's zip or listing even if a
 * file has that name.
 */
const NOT_FILE_NAMES = ['', '.', '..', '*zip*', '*plain*'];

/** A run's own parameters are in its first such action. */
export function parametersIn(actions: (RunAction | null)[] = []): Execution['parameters'] {
  const parameters = actions.find((action) => action?.parameters)?.parameters ?? [];
  return Object.fromEntries(
    parameters.flatMap(({ name, value }) =>
      name && (typeof value === 'string' || typeof value === 'boolean') ? [[name, value] as const] : [],
    ),
  );
}

function readRun(run: Run, response: JenkinsResponse): Execution {
  if (run.result && !RESULTS.includes(run.result))
    throw new UnusableResponseError('with a result that Jenkins does not have');
  const interrupted = run.actions?.find((action) => action?._class?.endsWith('InterruptedBuildAction'));
  return {
    session: responseHeader(response, 'x-jenkins-session') ?? '',
    number: requireWholeNumber('number', run.number),
    marker: markerIn(run.actions),
    result: run.building || run.inProgress ? null : (run.result ?? null),
    durationMs: Number.isSafeInteger(run.duration) ? Number(run.duration) : 0,
    interruption: interrupted ? (interrupted.causes?.[0]?.shortDescription ?? 'Aborted') : null,
    checkouts: checkoutsIn(run.actions),
    parameters: parametersIn(run.actions),
  };
}

/** Requests about single executions and queue items: finding, reading and stopping them, and fetching artifacts. */
export class ExecutionCalls {
  constructor(private readonly http: JenkinsHttp) {}

  async get(ref: ExecutionRef): Promise<Execution | null> {
    const found = await this.http.read<Run>(executionPath(ref), RUN).catch(nullIfMissing);
    return found && readRun(found.body, found.response);
  }

  /** The oldest execution with the marker. Parameters may be large, so older builds are searched by their causes alone. */
  async findByMarker(job: string, marker: string, thorough: boolean): Promise<Execution | null> {
    const among = async (fields: string, depth: number) => {
      const found = await this.http.find<{ allBuilds?: Run[] }>(
        jobPath(job),
        `allBuilds[number,actions[${fields}]]{0,${depth}}`,
      );
      return found?.allBuilds?.findLast(({ actions }) => markerIn(actions) === marker)?.number;
    };
    const number =
      (thorough ? await among('causes[note]', ALL_BUILDS) : undefined) ?? (await among(MARKER_FIELDS, RECENT_BUILDS));
    const execution = number ? await this.get({ job, number }) : null;
    return execution?.marker === marker ? execution : null;
  }

  /** Jenkins reuses queue ids after a crash, so the caller must check the marker. */
  async queueItem(id: number): Promise<QueueItemState | null> {
    const item = await this.http.find<{
      cancelled?: boolean;
      executable?: { number: number } | null;
      actions?: RunAction[];
    }>(`/queue/item/${id}`, `cancelled,executable[number],actions[${MARKER_FIELDS}]`);
    return (
      item && {
        marker: markerIn(item.actions),
        cancelled: item.cancelled === true,
        number: item.executable?.number ? requireWholeNumber('number', item.executable.number) : null,
      }
    );
  }

  /**
   * Jenkins answers 404 or 500 for an item that has left the queue, so the caller must read the item to know the
   * outcome.
   */
  /** The names of the shared libraries that a Pipeline has loaded. */
  async libraries(ref: ExecutionRef): Promise<string[]> {
    type Shown = { actions?: ({ libraries?: { name: string }[] } | null)[] };
    const run = await this.http.find<Shown>(executionPath(ref), 'actions[libraries[name]]');
    return (run?.actions ?? []).flatMap((action) => action?.libraries ?? []).map(({ name }) => name);
  }

  async cancelQueueItem(id: number): Promise<void> {
    await this.http.post(`/queue/cancelItem?id=${id}`, { expect: [302, 404, 500] });
  }

  /** A Pipeline can catch `stop` and `term`. Other jobs know only `stop`. */
  async stop(ref: ExecutionRef, how: 'stop' | 'term' | 'kill'): Promise<void> {
    await this.http.post(`${executionPath(ref)}/${how}`, { expect: [302, 404] });
  }

  async displayName(ref: ExecutionRef): Promise<string | undefined> {
    return (await this.http.find<{ displayName?: string }>(executionPath(ref), 'displayName'))?.displayName;
  }

  async artifacts(ref: ExecutionRef): Promise<ExecutionArtifact[]> {
    const run = await this.http.find<{ artifacts?: { relativePath: string; fileName: string }[] }>(
      executionPath(ref),
      'artifacts[relativePath,fileName]',
    );
    return (run?.artifacts ?? []).map(({ relativePath, fileName }) => ({ path: relativePath, name: fileName }));
  }

  /**
   * The execution's marker, whether it is kept for ever, and the paths of its first `most` artifacts, in one request.
   */
  async artifactSummary(
    ref: ExecutionRef,
    most: number,
  ): Promise<{ marker: string | null; keepLog: boolean; paths: string[] } | null> {
    const run = await this.http.find<{
      actions?: RunAction[];
      keepLog?: boolean;
      artifacts?: { relativePath: string }[];
    }>(executionPath(ref), `actions[${MARKER_FIELDS}],keepLog,artifacts[relativePath]{0,${most}}`);
    return (
      run && {
        marker: markerIn(run.actions),
        keepLog: run.keepLog === true,
        paths: (run.artifacts ?? []).map((it) => it.relativePath),
      }
    );
  }

  async download(ref: ExecutionRef, path: string): Promise<JenkinsResponse | null> {
    const parts = path.split('/');
    if (parts.some((part) => NOT_FILE_NAMES.includes(part))) return null;
    const encoded = parts.map(encodeURIComponent).join('/');
    return this.http
      .send(`${executionPath(ref)}/artifact/${encoded}`, { pool: 'downloads', timeoutMs: DOWNLOAD_TIMEOUT_MS })
      .catch(nullIfMissing);
  }
}
