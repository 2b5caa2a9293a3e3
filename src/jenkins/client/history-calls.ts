import { executionPath, type ExecutionRef, jobPath } from '../syntax/job-name';
import { markerIn, type RunAction } from '../syntax/marker';
import { type Execution, type JenkinsResult, parametersIn } from './execution-calls';
import { type JenkinsHttp, nullIfMissing } from './jenkins-http';
import { UnusableResponseError } from './response-limits';
import { type DetailedRun, detailFields, readRunDetails, type RunDetails, type RunPart } from './run-details';

const PAGE = 100;
const TIMEOUT_MS = 60_000;
const ANY_ARTIFACT = 'artifacts[relativePath]{0,1}';
const FIELDS = `number,queueId,timestamp,duration,result,keepLog,actions[causes[note]],${ANY_ARTIFACT},runs[${ANY_ARTIFACT}]`;

export interface PastExecution {
  number: number;
  marker: string | null;
  /** By the controller's clock. */
  endedAt: number;
  successful: boolean;
  /** Jenkins' "keep this build forever". */
  keepLog: boolean;
  hasArtifacts: boolean;
  /** The execution's matrix configurations or Maven modules have artifacts, which it doesn't list as its own. */
  hasNestedArtifacts: boolean;
}

/** How a run was started. */
export interface RunOrigin extends Pick<Execution, 'marker' | 'parameters'> {
  causes: { _class?: string; userId?: string | null }[];
}

type Ended = { number: number; result: JenkinsResult | null };
const LAST_OF_A_KIND = ['lastStableBuild', 'lastUnstableBuild', 'lastFailedBuild', 'lastUnsuccessfulBuild'];
const ORIGIN = 'causes[note,upstreamProject,userId],parameters[name,value]';

interface Run {
  _class?: string;
  queueId?: number;
  number: number;
  timestamp: number;
  duration: number;
  result: string | null;
  keepLog?: boolean;
  actions?: (RunAction | null)[];
  artifacts?: object[];
  runs?: ({ artifacts?: object[] } | null)[];
}

const hasArtifacts = (run: { artifacts?: object[] } | null) => Boolean(run?.artifacts?.length);

/** A stub of a build that ran elsewhere was never in the queue, and holds nothing that must be kept. */
const readRun = (run: Run): PastExecution => ({
  number: run.number,
  marker: markerIn(run.actions),
  endedAt: run.timestamp + run.duration,
  successful: run.queueId !== -1 && (run.result === 'SUCCESS' || run.result === 'UNSTABLE'),
  keepLog: run.keepLog === true,
  hasArtifacts: hasArtifacts(run),
  // The Maven plugin archives what each module builds, unasked.
  hasNestedArtifacts:
    run.queueId !== -1 && Boolean(run.runs?.some(hasArtifacts) || run._class?.endsWith('.MavenModuleSetBuild')),
});

/** Requests about the past executions of a job, and about keeping them. */
export class HistoryCalls {
  constructor(private readonly http: JenkinsHttp) {}

  /** Newest first. */
  async executions(job: string): Promise<PastExecution[]> {
    const found = new Map<number, PastExecution>();
    for (let from = 0; ; from += PAGE) {
      const page = await this.http
        .read<{ allBuilds?: Run[] }>(jobPath(job), `allBuilds[${FIELDS}]{${from},${from + PAGE}}`, TIMEOUT_MS)
        .catch(nullIfMissing);
      const runs = page?.body.allBuilds ?? [];
      for (const run of runs) found.set(run.number, readRun(run));
      if (runs.length < PAGE) return [...found.values()];
    }
  }

  /** The job's last 100 runs that have ended, and its last with each result however old. Newest first. */
  async results(job: string): Promise<Ended[]> {
    const tree = ['builds', ...LAST_OF_A_KIND].map((name) => `${name}[number,result]`).join();
    const found = await this.http.read<Record<string, Ended | Ended[] | null>>(jobPath(job), tree, TIMEOUT_MS);
    const runs = ['builds', ...LAST_OF_A_KIND].flatMap((name) => found.body[name] ?? []).filter(({ result }) => result);
    return [...new Map(runs.map((run) => [run.number, run])).values()].sort((a, b) => b.number - a.number);
  }

  /** Leaves the run's changes out if they make the answer too large. */
  async details(ref: ExecutionRef): Promise<(RunOrigin & { details: RunDetails | null }) | null> {
    type Shown = DetailedRun & { actions?: (RunAction | null)[] };
    const read = (withChanges: boolean) => this.http.find<Shown>(executionPath(ref), detailFields(ORIGIN, withChanges));
    const lacks: RunPart[] = [];
    const run = await read(true).catch((error: unknown) => {
      if (!(error instanceof UnusableResponseError)) throw error;
      lacks.push('changes');
      return read(false);
    });
    if (!run) return null;
    const actions: (RunAction | null)[] = run.actions ?? [];
    const causes = actions.flatMap((action) => action?.causes ?? []);
    const details = readRunDetails(run);
    const origin = { marker: markerIn(actions), parameters: parametersIn(actions), causes };
    return { ...origin, details: details && { ...details, lacks } };
  }

  async keepLog(ref: ExecutionRef): Promise<boolean> {
    return (await this.http.find<Run>(executionPath(ref), 'keepLog'))?.keepLog === true;
  }

  /** Setting "keep this build forever" needs the Run/Update permission, and clearing it needs Run/Delete. */
  async toggleKeepLog(ref: ExecutionRef): Promise<void> {
    await this.http.post(`${executionPath(ref)}/toggleLogKeep`, { expect: [302] });
  }

  /** Renames a job within its folder. It keeps its executions. */
  async renameJob(job: string, leaf: string): Promise<void> {
    await this.http.post(`${jobPath(job)}/confirmRename?newName=${encodeURIComponent(leaf)}`, { expect: [302] });
  }
}
