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

type NewExecution = Pick<RecordedExecution, 'job' | 'number' | 'queueId' | 'parameters' | 'causes'>;

/**
 * The triggers and executions that really happened, for tests to check. Unlike Jenkins' own memory of them, this record
 * survives every crash and restore.
 */
export class ActivityRecord {
  readonly executions: RecordedExecution[] = [];
  readonly triggers: RecordedTrigger[];
  private readonly executionsFile?: string;
  private readonly triggersFile?: string;

  constructor(private readonly settings: SimulatorSettings) {
    if (settings.home) {
      this.executionsFile = join(settings.home, 'executions.jsonl');
      this.triggersFile = join(settings.home, 'triggers.jsonl');
    }
    for (const execution of recoverLines<RecordedExecution>(this.executionsFile))
      this.executions[execution.id] = execution;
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

  private announce(execution: RecordedExecution): void {
    appendLine(this.executionsFile, execution);
    this.settings.onExecution?.({ ...execution });
  }
}
