import { ArtifactCalls } from './artifact-calls';
import { ControllerCalls } from './controller-calls';
import { ExecutionCalls } from './execution-calls';
import { HistoryCalls } from './history-calls';
import { HookCalls } from './hook-calls';
import { IdentityCalls } from './identity-calls';
import { InputCalls } from './input-calls';
import { ItemCalls } from './item-calls';
import { type JenkinsAccess, JenkinsHttp } from './jenkins-http';
import { JobCalls } from './job-calls';
import { LogCalls } from './log-calls';
import { PendingRequests } from './pending-requests';
import { PermissionCalls } from './permission-calls';
import { PluginCalls } from './plugin-calls';
import { QuestionCalls } from './question-calls';
import { ScriptCalls } from './script-calls';
import { WorkspaceCalls } from './workspace-calls';

/** One controller's remote API. Every failure is a `JenkinsError`. */
export class JenkinsClient {
  readonly controller: ControllerCalls;
  readonly identity: IdentityCalls;
  readonly jobs: JobCalls;
  readonly items: ItemCalls;
  readonly executions: ExecutionCalls;
  readonly artifacts: ArtifactCalls;
  readonly history: HistoryCalls;
  readonly inputs: InputCalls;
  readonly logs: LogCalls;
  readonly workspaces: WorkspaceCalls;
  readonly plugins: PluginCalls;
  readonly permissions: PermissionCalls;
  readonly scripts: ScriptCalls;
  readonly hook: HookCalls;
  readonly questions: QuestionCalls;
  readonly pendingRequests: PendingRequests;
  readonly username: string;
  private readonly http: JenkinsHttp;

  constructor(access: JenkinsAccess) {
    this.username = access.username;
    this.http = new JenkinsHttp(access);
    this.pendingRequests = this.http.pendingRequests;
    this.controller = new ControllerCalls(this.http);
    this.identity = new IdentityCalls(this.http);
    this.jobs = new JobCalls(this.http);
    this.items = new ItemCalls(this.http);
    this.executions = new ExecutionCalls(this.http);
    this.history = new HistoryCalls(this.http);
    this.inputs = new InputCalls(this.http);
    this.logs = new LogCalls(this.http);
    this.workspaces = new WorkspaceCalls(this.http);
    this.plugins = new PluginCalls(this.http);
    this.permissions = new PermissionCalls(this.http);
    this.scripts = new ScriptCalls(this.http);
    this.hook = new HookCalls(this.http);
    this.artifacts = new ArtifactCalls(this.hook, this.executions);
    this.questions = new QuestionCalls(this.hook);
  }

  close(): void {
    this.http.close();
  }
}
