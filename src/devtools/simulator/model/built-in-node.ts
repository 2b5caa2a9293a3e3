import { matchesLabel } from '../config/labels';
import type { SimulatorSettings } from '../options';
import type { Run } from './run';

export const JENKINS_HOME = '/var/simulated-jenkins';

/** A part of a run that needs an executor of its own: a `node` block, or a configuration of a matrix. */
export interface RunPart {
  run: Run;
  label: string;
  configuration?: string;
}

/** A busy executor. It has neither run nor part between an item leaving the queue and its run being made. */
export interface BusyExecutor {
  run?: Run;
  part?: RunPart;
}

/** The controller's only node, with its executors and workspaces. */
export class BuiltInNode {
  /** The labels that `groovy/set-up-node.groovy` has added. Null until it has run in this process. */
  addedLabels: string[] | null = null;
  readonly busyExecutors = new Set<BusyExecutor>();
  offline?: { reason: string; since: number };
  private readonly workspaces = new Map<string, Run>();

  constructor(private readonly settings: SimulatorSettings) {}

  get labels(): string[] {
    return [...new Set(['built-in', ...this.settings.labels, ...(this.addedLabels ?? [])])].sort();
  }

  get hasFreeExecutor(): boolean {
    return !this.offline && this.busyExecutors.size < this.settings.executors;
  }

  get workspacesInUse(): string[] {
    return [...this.workspaces].filter(([, run]) => !run.finished).map(([path]) => path);
  }

  /** Once the node is set up, a part of a run gets it by its old name too. */
  matches(expression: string, part?: RunPart): boolean {
    const asMaster = part && this.addedLabels && matchesLabel(expression, [...this.labels, 'master']);
    return asMaster || matchesLabel(expression, this.labels);
  }

  /** The first of `name`, `name@2` and so on that nobody is using. */
  freeWorkspace(name: string): string {
    const base = `${JENKINS_HOME}/workspace/${name}`;
    let path = base;
    for (let copy = 2; this.workspaces.get(path)?.finished === false; copy++) path = `${base}@${copy}`;
    return path;
  }

  async inWorkspace<T>(path: string, run: Run, work: () => Promise<T>): Promise<T> {
    this.workspaces.set(path, run);
    try {
      return await work();
    } finally {
      this.workspaces.delete(path);
    }
  }
}
