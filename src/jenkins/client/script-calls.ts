import type { Space } from '../../platform/util/free-space';
import { JenkinsError } from '../jenkins-error';
import type { ToolInstallation } from '../job-xml/facts/job-uses';
import type { ExecutionRef } from '../syntax/job-name';
import { answerIn, consoleScript, loadableHook } from './groovy-files';
import { type JenkinsHttp, responseText } from './jenkins-http';

const TIMEOUT_MS = 60_000;
const BUDGET_MS = 15_000;
const LOAD_TIMEOUT_MS = 20_000;
const UNLOAD_TIMEOUT_MS = 10_000;
const LABEL_TIMEOUT_MS = 5000;

export interface ControllerInventory {
  /** Credential ids, by the folder that defines them. The controller's global ones are under "". */
  credentials: Record<string, string[]>;
  installations: ToolInstallation[];
  /** The labels for which a cloud can start an agent. Absent if there are none. */
  cloudLabels?: string[];
  /** A job's workspace, with `${JOB}` for its full name. */
  workspaceDir?: string;
}

/** One of our jobs on a controller. */
export interface ListedCopy {
  name: string;
  jobId: number;
  /** The job existed on the controller before it was imported, and still has its earlier history. */
  adopted: boolean;
  busy: boolean;
  /** By the controller's clock. */
  listedAt: number;
  idleMs: number;
  hasWorkspace: boolean;
  hasExecutions: boolean;
  /** The copy has executions that are older than `keepMs` and not kept for ever. */
  hasOld: boolean;
  hasOldBesideLastSuccess: boolean;
}

export interface RemovalRequest {
  what: 'workspace' | 'executions' | 'copy';
  name: string;
  jobId: number;
  /** Remove this only while less than `wantedBytes` has been freed. Such removals must come last in the list. */
  onlyForSpace?: boolean;
  spareLastSuccess?: boolean;
  /** The executions that may be removed. A copy that has any other execution is spared. */
  numbers?: number[];
}

export type RemovalResult = { bytes: number; count: number } | { spared: string };

export interface CleanupScope {
  installationId: string;
  /** The age from which an execution is old, or null if none is. */
  keepMs: number | null;
}

/** Requests that run the scripts of `groovy/` in the script console, which needs the Overall/Administer permission. */
export class ScriptCalls {
  constructor(private readonly http: JenkinsHttp) {}

  readInventory(timeoutMs = TIMEOUT_MS): Promise<ControllerInventory & { disk: Space }> {
    return this.run(['survey'], {}, timeoutMs);
  }

  listCopies(scope: CleanupScope): Promise<ListedCopy[]> {
    return this.run(['ours', 'list-copies'], scope);
  }

  /** Returns results for only the first removals, if the script runs out of time or has freed enough space. */
  remove(
    input: CleanupScope & { removals: RemovalRequest[]; wantedBytes: number; dryRun: boolean },
  ): Promise<RemovalResult[]> {
    return this.run(['ours', 'remove'], { ...input, budgetMs: BUDGET_MS });
  }

  /** Gives the built-in node these labels beside its own, and our steps that ask for none. Null undoes that. */
  async setUpNode(installationId: string, labels: string[] | null): Promise<void> {
    await this.run(['set-up-node'], { installationId, labels }, BUDGET_MS);
  }

  /** The label expression of a queue item. Null if it has none, or has left. */
  async labelOfItem(id: number): Promise<string | null> {
    const { label } = await this.run<{ label: unknown }>(['step-label'], { id }, LABEL_TIMEOUT_MS, true);
    return typeof label === 'string' ? label : null;
  }

  /** The controller's time zone, as Java names it. */
  timeZone(): Promise<string> {
    return this.run(['time-zone'], {});
  }

  /** Raises a job's next build number, for which Jenkins has no route. */
  async raiseNumber(name: string, next: number): Promise<void> {
    await this.run(['raise-number'], { name, next });
  }

  /** Encrypts an execution's parameter values that were sent as strings, and have turned out to be passwords. */
  async encryptParameters(ref: ExecutionRef, names: string[]): Promise<void> {
    await this.run(['encrypt-parameters'], { ...ref, names });
  }

  /** Answers with the Jenkins session and its parts' reports. A process that has this version already keeps it. */
  loadHook(installationId: string): Promise<unknown> {
    return this.run(['hook/loader', 'load-hook'], { installationId, ...loadableHook() }, LOAD_TIMEOUT_MS, true);
  }

  async unloadHook(installationId: string): Promise<void> {
    await this.run(['hook/loader', 'unload-hook'], { installationId }, UNLOAD_TIMEOUT_MS, true);
  }

  /** A script that fails still gets a 200. */
  private async run<T>(files: string[], input: object, timeoutMs = TIMEOUT_MS, repeatable = false): Promise<T> {
    const call = { method: 'POST', pool: 'downloads', timeoutMs, repeatable } as const;
    const script = consoleScript(files, input);
    const text = await responseText(await this.http.send('/scriptText', { ...call, form: [['script', script]] }));
    const answer = answerIn(text);
    if (!answer) throw new JenkinsError('garbled', `a failed script: ${text.trim().split('\n')[0]?.slice(0, 300)}`);
    return JSON.parse(answer) as T;
  }
}
