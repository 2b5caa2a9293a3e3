import { join } from 'node:path';
import { appendLine, recoverLines } from './json-lines';
import type { Result } from './model/run';
import type { SimulatorSettings } from './options';

export type EndedBy = 'script' | 'user' | 'timeout' | 'superseded' | 'deletion' | 'shutdown' | 'crash';

export interface RecordedExecution {
  /** The position in `executions`. Unlike a build number it is never given out twice. */
  id: number;
  job: string;
  number: number;
  queueId: number;
  parameters: Record<string, string>;
  /** The note of a remote cause, and the description of any other. */
  causes: string[];
  startedAt: number;
  finishedAt: number | null;
  /** Stays null when a crash ended the execution. */
  result: Result | null;
  endedBy: EndedBy | null;
}

export interface RecordedTrigger {
  job: string;
  /** As sent, undeclared ones included. */
  parameters: Record<string, string>;
  cause: string | null;
  status: number;
  receivedAt: number;
}

/** The time that a script spent in the body of a `lock`. */
export interface RecordedHold {
  /** The position in `holds`. */
  id: number;
  executionId: number;
  /** The step's arguments, and the variables that the scheduler gave its body. */
  args: Record<string, unknown>;
  env: Record<string, string>;
  from: number;
  /** Stays null when the execution ended without leaving the body. */
  to: number | null;
}

type NewExecution = Pick<RecordedExecution, 'job' | 'number' | 'queueId' | 'parameters' | 'causes'>;

/**
 * The triggers, executions and holds that really happened, for tests to check. Unlike Jenkins' own memory of them, this record
 * survives every crash and restore.
 */
export class ActivityRecord {
  readonly executions: RecordedExecution[] = [];
  readonly triggers: RecordedTrigger[];
  readonly holds: RecordedHold[] = [];
  private readonly holdsFile?: string;
  private readonly executionsFile?: string;
  private readonly triggersFile?: string;

  constructor(private readonly settings: SimulatorSettings) {
    if (settings.home) {
      this.executionsFile = join(settings.home, 'executions.jsonl');
      this.triggersFile = join(settings.home, 'triggers.jsonl');
      this.holdsFile = join(settings.home, 'holds.jsonl');
    }
    for (const execution of recoverLines<RecordedExecution>(this.executionsFile))
      this.executions[execution.id] = execution;
    for (const hold of recoverLines<RecordedHold>(this.holdsFile)) this.holds[hold.id] = hold;
    this.triggers = recoverLines<RecordedTrigger>(this.triggersFile);
  }

  get nextId(): number {
    return this.executions.length;
  }

  triggered(trigger: RecordedTrigger): void {
    this.triggers.push(trigger);
    appendLine(this.triggersFile, trigger);
  }

  started(details: NewExecution): void {
    const startedAt = this.settings.clock.now();
    const execution = { id: this.nextId, ...details, startedAt, finishedAt: null, result: null, endedBy: null };
    this.executions.push(execution);
    this.announce(execution);
  }

  isOpen(id: number): boolean {
    return this.executions[id]?.finishedAt === null;
  }

  ended(id: number, result: Result | null, endedBy: EndedBy): void {
    const execution = this.executions[id];
    if (!execution || !this.isOpen(id)) return;
    this.announce(Object.assign(execution, { finishedAt: this.settings.clock.now(), result, endedBy }));
  }

  crashed(survivors: readonly number[]): void {
    for (const { id } of this.executions) if (!survivors.includes(id)) this.ended(id, null, 'crash');
  }

  /** Returns the hold's id. */
  held(executionId: number, args: RecordedHold['args'], env: RecordedHold['env']): number {
    const hold = { id: this.holds.length, executionId, args, env, from: this.settings.clock.now(), to: null };
    this.holds.push(hold);
    appendLine(this.holdsFile, hold);
    return hold.id;
  }

  released(id: number): void {
    const hold = this.holds[id];
    if (hold?.to === null) appendLine(this.holdsFile, Object.assign(hold, { to: this.settings.clock.now() }));
  }

  private announce(execution: RecordedExecution): void {
    appendLine(this.executionsFile, execution);
    this.settings.onExecution?.({ ...execution });
  }
}
