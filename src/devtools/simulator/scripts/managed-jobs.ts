import { posix } from 'node:path';
import { textOf } from '../config/xml';
import { JENKINS_HOME } from '../model/built-in-node';
import { findRun } from '../model/history';
import type { Item } from '../model/item';
import type { Jenkins } from '../model/jenkins';
import type { Run } from '../model/run';

export interface CleanupScope {
  installationId: string;
  keepMs: number | null;
}

const STAMP = /\[Managed by Jenkins Scheduler (\w+), job (\d+), [^\]]*? Its name: ([^\]]+)\]/g;

const descriptionOf = ({ config }: Item) => textOf(config, 'description') ?? '';

export const isAdopted = (job: Item): boolean => descriptionOf(job).includes('Adopted with its history. Its name: ');

export const isWarmUp = ({ name }: Item): boolean => name.startsWith('jsched-warm-up-');

export function customWorkspaceOf({ config }: Item): string | undefined {
  const custom = textOf(config, 'customWorkspace')?.trim();
  return custom ? posix.resolve(JENKINS_HOME, custom) : undefined;
}

export const isRemovable = (run: Run): boolean => run.finished && !run.record.keepLog;

export const endOf = ({ record }: Run): number => record.timestamp + record.duration;

/** Plays `groovy/ours.groovy`, which tells the scheduler's own jobs and directories from all others. */
export class ManagedJobs {
  constructor(
    readonly jenkins: Jenkins,
    readonly scope: CleanupScope,
  ) {}

  jobIdOf(item: Item | undefined): number | undefined {
    if (!item || item.kind.name === 'folder') return undefined;
    const stamp = [...descriptionOf(item).matchAll(STAMP)].at(-1);
    return stamp?.[1] === this.scope.installationId && stamp[3]?.toLowerCase() === item.fullName.toLowerCase()
      ? Number(stamp[2])
      : undefined;
  }

  /** The job's workspace directories, including `@2`, `@tmp` and the like. */
  workspacesOf(job: Item): string[] {
    const base = this.baseOf(job);
    return base ? this.jenkins.files.withSuffixes(base) : [];
  }

  /** Oldest first. `spare` keeps the last that succeeded. */
  oldRunsOf(job: Item, spare: boolean): Run[] {
    const before = this.jenkins.lifetime.now() - (this.scope.keepMs ?? Infinity);
    const firstYoung = job.runs.findIndex((run) => endOf(run) > before);
    const spared = spare && findRun(job, 'lastSuccessfulBuild');
    return job.runs
      .slice(0, firstYoung < 0 ? undefined : firstYoung)
      .filter((run) => isRemovable(run) && run !== spared);
  }

  isBusy(job: Item): boolean {
    const { queue, node } = this.jenkins;
    const onExecutor = [...node.busyExecutors].some(({ run, part }) => (run ?? part?.run)?.job === job);
    return job.active > 0 || onExecutor || queue.itemsOf(job).length > 0;
  }

  /** The job's workspace. A custom workspace doesn't count, except a warm-up job's until the warmed job has a copy. */
  private baseOf(job: Item): string | undefined {
    const root = `${JENKINS_HOME}/workspace/`;
    const custom = customWorkspaceOf(job);
    if (!custom) return root + job.fullName;
    const warms = isWarmUp(job) && descriptionOf(job).includes("into that job's own workspace");
    return warms && !this.jenkins.items.named(custom.slice(root.length)) ? custom : undefined;
  }
}
