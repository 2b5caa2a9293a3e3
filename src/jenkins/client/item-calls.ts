import { JenkinsError } from '../jenkins-error';
import { jobNameKey, jobPath, parseExecutionUrl } from '../syntax/job-name';
import { ControllerCalls } from './controller-calls';
import type { JenkinsHttp } from './jenkins-http';
import { ScriptCalls } from './script-calls';

/** A Jenkins with thousands of jobs is slow to list them. */
const LIST_TIMEOUT_MS = 60_000;

/** A job or a folder. A multibranch project counts as a job, whose own jobs are not listed. */
export interface JenkinsItem {
  name: string;
  isFolder: boolean;
  nextBuildNumber: number;
  description: string;
}

export interface JenkinsJobState {
  disabled: boolean;
  nextBuildNumber: number;
  /** Null if the job has no build. */
  lastBuild: number | null;
  description: string;
}

/** The keys of the jobs that have builds in the queue, and of those whose builds have begun. */
export interface ActiveJobKeys {
  waiting: Set<string>;
  running: Set<string>;
}

/** A resource of the Lockable Resources plugin. Its older releases lack some fields. */
export interface JenkinsResource {
  name: string;
  description?: string | null;
  /** Separated by spaces. */
  labels?: string | null;
  properties?: { name: string; value?: string | null }[];
  reservedBy?: string | null;
  ephemeral?: boolean;
}

interface Listed {
  _class?: string;
  name: string;
  nextBuildNumber?: number;
  description?: string | null;
  disabled?: boolean;
  lastBuild?: { number: number } | null;
}

/** Requests about all the jobs and folders of a Jenkins, including those that the scheduler doesn't manage. */
export class ItemCalls {
  constructor(private readonly http: JenkinsHttp) {}

  /** Lists all items below `folder`, with one request for each folder. A folder comes before its items. */
  async all(folder = ''): Promise<JenkinsItem[]> {
    const { body } = await this.http.read<{ _class?: string; jobs?: Listed[] }>(
      jobPath(folder),
      'jobs[name,nextBuildNumber,description]',
      LIST_TIMEOUT_MS,
    );
    if (!folder && body._class !== 'hudson.model.Hudson')
      throw new JenkinsError('garbled', 'a page inside a Jenkins, and not its root');
    const lists: JenkinsItem[][] = [];
    for (const { _class = '', name: leaf, nextBuildNumber = 1, description } of body.jobs ?? []) {
      const name = folder ? `${folder}/${leaf}` : leaf;
      const isFolder = _class.endsWith('.Folder');
      lists.push([{ name, isFolder, nextBuildNumber, description: description ?? '' }]);
      if (isFolder) lists.push(await this.all(name));
    }
    return lists.flat();
  }

  /** None if Jenkins lacks the plugin. */
  async lockableResources(): Promise<JenkinsResource[]> {
    const tree = 'resources[name,description,labels,properties[name,value],reservedBy,ephemeral]';
    return (await this.http.find<{ resources?: JenkinsResource[] }>('/lockable-resources', tree))?.resources ?? [];
  }

  async jobState(name: string): Promise<JenkinsJobState | null> {
    const job = await this.http.find<Listed>(jobPath(name), 'disabled,nextBuildNumber,description,lastBuild[number]');
    return (
      job && {
        disabled: job.disabled === true,
        nextBuildNumber: job.nextBuildNumber ?? 1,
        lastBuild: job.lastBuild?.number ?? null,
        description: job.description ?? '',
      }
    );
  }

  /** Raises the job's next build number to `next`. If the user may not, returns an instruction for doing it by hand. */
  async raiseNextBuildNumber(name: string, next: number): Promise<string | null> {
    const { nextBuildNumber = next } = (await this.jobState(name)) ?? {};
    try {
      if (nextBuildNumber < next) await new ScriptCalls(this.http).raiseNumber(name, next);
      return null;
    } catch (error) {
      if (!(error instanceof JenkinsError && error.status === 403)) throw error;
      return `Its next build number there is ${nextBuildNumber} and should be ${next}. Setting it takes the Overall/Administer permission.`;
    }
  }

  /**
   * Reads the queue first, as work moves from there to the executors. A job's `inQueue` is of no use here, as it is
   * always false for a Pipeline.
   */
  async activity(): Promise<ActiveJobKeys> {
    const { body } = await this.http.read<{ items?: { task?: { url?: string } }[] }>('/queue', 'items[task[url]]');
    const { running } = await new ControllerCalls(this.http).observe();
    const activity: ActiveJobKeys = {
      waiting: new Set(),
      running: new Set(running.flatMap(({ ref }) => (ref ? jobNameKey(ref.job) : []))),
    };
    for (const { task: { url = '' } = {} } of body.items ?? []) {
      // The task is a `node` block of a run, or else a job, which is read here as its build 0.
      const run = parseExecutionUrl(url);
      const job = run ?? parseExecutionUrl(`${url}0`);
      if (job) activity[run ? 'running' : 'waiting'].add(jobNameKey(job.job));
    }
    return activity;
  }
}
