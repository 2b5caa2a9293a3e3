import { executionPath, type ExecutionRef, jobPath } from '../syntax/job-name';
import { type JenkinsHttp, nullIfMissing, responseText } from './jenkins-http';

/** How many of a Pipeline's steps are searched for its first `node` block. */
const FIRST_STEPS = 60;

interface Run {
  _class: string;
  actions?: ({ nodes?: { id: string; displayName?: string }[] } | null)[];
}

/** Requests about the workspaces on a controller. */
export class WorkspaceCalls {
  constructor(private readonly http: JenkinsHttp) {}

  /** Whether the directory that the execution used is provably gone. Needs the Job/Workspace permission. */
  async isWiped(ref: ExecutionRef): Promise<boolean> {
    const path = await this.pathOf(ref);
    return path !== null && (await this.http.send(`${path}/ws/*plain*`).then(responseText, nullIfMissing)) === null;
  }

  /**
   * The page that shows the execution's workspace. For a Pipeline that is the step which allocated the node, and the
   * API identifies that step only by its display name.
   */
  private async pathOf(ref: ExecutionRef): Promise<string | null> {
    const run = await this.http.find<Run>(executionPath(ref), `actions[nodes[id,displayName]{0,${FIRST_STEPS}}]`);
    if (!run) return null;
    if (!run._class.endsWith('.WorkflowRun')) return jobPath(ref.job);
    const step = run.actions
      ?.flatMap((action) => action?.nodes ?? [])
      .find(({ displayName }) => displayName?.startsWith('Allocate node'));
    return step ? `${executionPath(ref)}/execution/node/${encodeURIComponent(step.id)}` : null;
  }
}
