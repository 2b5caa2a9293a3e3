import { executionPath, type ExecutionRef, jobPath } from '../syntax/job-name';
import { markerIn, type RunAction } from '../syntax/marker';
import { type JenkinsHttp, nullIfMissing } from './jenkins-http';

const PAGE = 100;
const TIMEOUT_MS = 60_000;
const ANY_ARTIFACT = 'artifacts[relativePath]{0,1}';
const FIELDS = `number,timestamp,duration,result,keepLog,actions[causes[note]],${ANY_ARTIFACT},runs[${ANY_ARTIFACT}]`;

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

interface Run {
  _class?: string;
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

const readRun = (run: Run): PastExecution => ({
  number: run.number,
  marker: markerIn(run.actions),
  endedAt: run.timestamp + run.duration,
  successful: run.result === 'SUCCESS' || run.result === 'UNSTABLE',
  keepLog: run.keepLog === true,
  hasArtifacts: hasArtifacts(run),
  // The Maven plugin archives what each module builds, unasked.
  hasNestedArtifacts: Boolean(run.runs?.some(hasArtifacts) || run._class?.endsWith('.MavenModuleSetBuild')),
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
