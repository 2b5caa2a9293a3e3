import { randomBytes } from 'node:crypto';
import type { RecordedExecution } from './activity-record';
import { type Clock, systemClock } from './clock';
import { DEFAULT_PLUGINS } from './config/plugins';
import { NEWEST_VERSION, traitsOf } from './versions';

/* What a simulated controller can be set up with, and the faults that a test can inject. */

const GIB = 2 ** 30;

export interface HookOptions {
  /** The scheduler's address. */
  url: string;
  /** An enrolment token. */
  token: string;
  /** The host's name by default. */
  name?: string;
  /** The address that the hook reports, if not the controller's own. */
  controllerUrl?: string;
  /** The versions that the hook reports, by tool. */
  tools?: Readonly<Record<string, readonly string[]>>;
  /** Gets what the hook would write to Jenkins' log. */
  log?: (line: string) => void;
}

export interface SimulatedPluginRelease {
  version: string;
  requiredCore?: string;
  /** The oldest version that will do of each plugin that this one needs. */
  dependencies?: Readonly<Record<string, string>>;
  fails?: 'download' | 'load';
  /** Plugins that no longer load once this one is installed, from the next start on. */
  breaks?: readonly string[];
  downloadMs?: number;
}

/** The options that `configure` can also change later. */
export interface SimulatorSetup {
  /** The version of Jenkins to play. `versions.ts` has what depends on it. */
  version?: string;
  /** Read at each boot. */
  hook?: HookOptions;
  /** Why each of these parts of the hook fails to start, by name. */
  failingHookParts?: Readonly<Record<string, string>>;
  /** Permissions that `admin` lacks, such as `Job/Build`. */
  deny?: readonly string[];
  /** Credential ids. */
  credentials?: readonly string[];
  /** Credential ids, by the full name of a folder. */
  folderCredentials?: Readonly<Record<string, readonly string[]>>;
  installations?: readonly { kind: string | null; name: string }[];
  /** In bytes. What jobs and workspaces hold is taken off `free`. */
  disk?: { total: number; free: number };
  /** What the update site offers, by short name. The controller learns of a change when it next checks. */
  updateCenter?: Readonly<Record<string, SimulatedPluginRelease>>;
  /** False plays a Jenkins that has no way to restart itself. */
  canRestart?: boolean;
  /** How long the controller answers 503 when it restarts itself. */
  restartMs?: number;
  /** How long after a restart the hook lists a resumed Pipeline as `loading`, without its questions. */
  resumeMs?: number;
}

export interface SimulatorOptions extends SimulatorSetup {
  port?: number;
  host?: string;
  /** The API token of `admin`. Random by default. */
  token?: string;
  /** The password of `admin`. Without one, only the token is accepted. */
  password?: string;
  executors?: number;
  /** Where the controller keeps what Jenkins keeps, beside the files of its ledger. */
  home?: string;
  contextPath?: string;
  labels?: readonly string[];
  plugins?: readonly string[];
  /** For those of `plugins` whose version matters. */
  pluginVersions?: Readonly<Record<string, string>>;
  tls?: { key: string | Buffer; cert: string | Buffer };
  /** Called when an execution starts (`finishedAt` is null) and when it ends. */
  onExecution?: (execution: RecordedExecution) => void;
  /** The `X-Jenkins-Session` of every boot. Jenkins of one version that start in the same millisecond share it. */
  session?: string;
  /** The scripts of Pipelines from SCM, by commit, repository URL or script path. */
  jenkinsfiles?: Readonly<Record<string, string>>;
  /** The commit at which a repository's branches stand, by its URL. It is read at each checkout. */
  heads?: ReadonlyMap<string, string>;
  /** Divides the sleeps of scripts. */
  speed?: number;
  /** How long a checkout takes in a directory that has no clone of the repository. */
  cloneMs?: number;
  clock?: Clock;
}

export interface InjectedFaults {
  delayMs?: number;
  /** Accepts requests and neither handles nor answers them, while builds go on. */
  silent?: boolean;
  /** Answers everything with this status and an HTML page. */
  status?: number;
  trigger?: 'drop-answer' | 'proxy-error' | 'refuse' | { lateMs: number };
}

export interface SeenRequest {
  method: string;
  /** The path and query, as sent. */
  url: string;
  /** The path as sent, without the query. */
  path: string;
  body: string;
}

export type SimulatorSettings = ReturnType<typeof withDefaults>;

export function withDefaults(options: SimulatorOptions) {
  const context = (options.contextPath ?? '').replace(/^\/+|\/+$/g, '');
  const version = options.version ?? NEWEST_VERSION;
  return {
    ...options,
    version,
    traits: traitsOf(version),
    host: options.host ?? '127.0.0.1',
    token: options.token ?? `11${randomBytes(16).toString('hex')}`,
    executors: options.executors ?? 2,
    contextPath: context && `/${context}`,
    labels: options.labels ?? [],
    plugins: options.plugins ?? DEFAULT_PLUGINS,
    pluginVersions: options.pluginVersions ?? {},
    deny: options.deny ?? [],
    credentials: options.credentials ?? [],
    folderCredentials: options.folderCredentials ?? {},
    installations: options.installations ?? [],
    disk: options.disk ?? { total: 250 * GIB, free: 80 * GIB },
    updateCenter: options.updateCenter ?? {},
    canRestart: options.canRestart ?? true,
    jenkinsfiles: options.jenkinsfiles ?? {},
    heads: options.heads ?? new Map<string, string>(),
    speed: options.speed ?? 1,
    cloneMs: options.cloneMs ?? 0,
    clock: options.clock ?? systemClock,
  };
}
