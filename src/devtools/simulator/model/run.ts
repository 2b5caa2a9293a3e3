import type { RunStart, Stub } from '../../../execution/history/history-route';
import type { EndedBy } from '../activity-record';
import { type Bytes, toBytes } from '../bytes';
import type { ParameterDefinition, ParameterValue } from '../config/parameters';
import type { Storage } from '../disk';
import { RunThread } from '../execution/run-thread';
import type { Cause } from './causes';
import type { Item } from './item';
import type { OpenQuestion } from './questions';

/** From the best to the worst. */
export const RESULTS = ['SUCCESS', 'UNSTABLE', 'FAILURE', 'NOT_BUILT', 'ABORTED'] as const;
export type Result = (typeof RESULTS)[number];

export const NODE_BLOCK_ID = '3';

export interface Checkout {
  url: string;
  branch: string;
  sha: string;
}

export interface RunRecord {
  executionId: number;
  number: number;
  queueId: number;
  parameters?: ParameterValue[];
  causes: Cause[];
  timestamp: number;
  duration: number;
  building: boolean;
  inProgress: boolean;
  result: Result | null;
  description: string | null;
  keepLog?: boolean;
  /** What the hook gave the run before it began. */
  start?: RunStart;
  /** The run only stands for a build that ran elsewhere. */
  stub?: Stub;
  /** The hook knows that the run is history. */
  settled?: boolean;
  artifacts: Record<string, Bytes>;
  checkouts: Checkout[];
  workspace?: string;
  interruption?: { causeClass: string; endedBy: EndedBy; description: string };
  /** The state of the last reply that each question took, by its id. */
  told?: Record<string, string>;
  /** The id of the last order to give way to a newer build. */
  supersededBy?: string | number;
  pipeline?: {
    script: string;
    resumable: boolean;
    /** The hook's steps are given to a run as it starts, and stay with it across a restart. */
    hasFleetSteps: boolean;
    scm?: Checkout;
    /** The script has compiled. */
    begun?: boolean;
    calledProperties?: boolean;
    askedForInput?: boolean;
  };
}

export interface PendingInput {
  /** The id of the input's flow node. */
  node: number;
  id: string;
  message: string;
  ok: string;
  submitter: string | null;
  parameters: ParameterDefinition[];
  proceed(values: ParameterValue[], by?: string): void;
  abort(by?: string): void;
}

/** One execution of a job, as Jenkins knows it. */
export class Run {
  readonly inputs = new Set<PendingInput>();
  /** What it asks the scheduler, by id. */
  readonly questions = new Map<string, OpenQuestion>();
  /** After a restart, for `resumeMs`, the hook can't tell what the run asks. */
  loading = false;
  /** How many `input` steps have begun. A resumed run counts the earlier ones again. */
  inputsBegun = 0;
  /** The ordinal of the last `milestone` step. A resumed run works it out again. */
  lastMilestone?: number;
  /** Replaced by a journalled one for a Pipeline that can resume. */
  thread = new RunThread();
  /** Until then the hook keeps the job's discarder off it. */
  sparedUntil = 0;
  private erased = false;

  constructor(
    private readonly storage: Storage,
    readonly job: Item,
    readonly record: RunRecord,
  ) {}

  get number(): number {
    return this.record.number;
  }

  get path(): string {
    return `${this.job.path}${this.number}/`;
  }

  get finished(): boolean {
    return !this.record.building && !this.record.inProgress;
  }

  get log(): Bytes {
    return this.storage.get(this.key('log')) ?? '';
  }

  key(kind: 'run' | 'log' | 'steps'): string {
    return `${kind}/${this.job.record.id}/${this.number}`;
  }

  print(bytes: Bytes): void {
    if (!this.finished && !this.erased) this.storage.append(this.key('log'), bytes);
  }

  say(line: string): void {
    this.print(toBytes(`${line}\n`));
  }

  /** A result can only get worse. */
  worsen(result: Result): void {
    const current = this.record.result;
    if (!current || RESULTS.indexOf(result) > RESULTS.indexOf(current)) this.record.result = result;
  }

  /** A run with a result and artifacts of its own, which keeps no log and is never saved. */
  detachedCopy(): Run {
    const copy = new Run(this.storage, this.job, { ...this.record, result: null, artifacts: {} });
    copy.erased = true;
    return copy;
  }

  save(): void {
    if (!this.erased) this.storage.save(this.key('run'), this.record);
  }

  erase(): void {
    this.erased = true;
    for (const kind of ['run', 'log', 'steps'] as const) this.storage.remove(this.key(kind));
  }
}
