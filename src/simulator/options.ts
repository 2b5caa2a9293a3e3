import { randomBytes } from 'node:crypto';
import { type Clock, systemClock } from './clock';
import { DEFAULT_PLUGINS } from './config/plugins';
import type { Execution } from './ledger';

export interface SimulatorOptions {
  port?: number;
  host?: string;
  /** The API token of `admin`. Random by default. */
  token?: string;
  /** The password of `admin`. Without one, only the token is accepted. */
  password?: string;
  executors?: number;
  /** Where the controller keeps what Jenkins keeps, beside `executions.jsonl` and `triggers.jsonl`. */
  home?: string;
  contextPath?: string;
  labels?: readonly string[];
  plugins?: readonly string[];
  /** Permissions that `admin` lacks, such as `Job/Build`. */
  deny?: readonly string[];
  tls?: { key: string | Buffer; cert: string | Buffer };
  /** Called when an execution starts (`finishedAt` is null) and when it ends. */
  onExecution?: (execution: Execution) => void;
  /** False plays an older Jenkins, whose `progressiveText` has no multipart form. */
  streamingLogs?: boolean;
  /** The scripts of Pipelines from SCM, by repository URL or by script path. */
  jenkinsfiles?: Readonly<Record<string, string>>;
  /** Divides the sleeps of scripts. */
  speed?: number;
  /** How long a checkout takes in a directory that has no clone of the repository. */
  cloneMs?: number;
  clock?: Clock;
}

export interface Faults {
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

export type Settings = ReturnType<typeof withDefaults>;

export function withDefaults(options: SimulatorOptions) {
  const context = (options.contextPath ?? '').replace(/^\/+|\/+$/g, '');
  return {
    ...options,
    host: options.host ?? '127.0.0.1',
    token: options.token ?? `11${randomBytes(16).toString('hex')}`,
    executors: options.executors ?? 2,
    contextPath: context && `/${context}`,
    labels: options.labels ?? [],
    plugins: options.plugins ?? DEFAULT_PLUGINS,
    deny: options.deny ?? [],
    streamingLogs: options.streamingLogs ?? true,
    jenkinsfiles: options.jenkinsfiles ?? {},
    speed: options.speed ?? 1,
    cloneMs: options.cloneMs ?? 0,
    clock: options.clock ?? systemClock,
  };
}
