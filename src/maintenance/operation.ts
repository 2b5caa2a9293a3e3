import type { PluginRelease } from '../jenkins/plugin-calls';
import type { Removal, Removed } from '../jenkins/script-calls';

export const OPERATION_KINDS = ['install', 'restart', 'remove', 'clean'] as const;
export const OPERATION_STATUSES = ['running', 'succeeded', 'failed', 'cancelled'] as const;
export const BUSY_PHASES = ['draining', 'installing', 'restarting', 'verifying', 'cleaning'] as const;
export const LAST_PHASES = ['done', 'skipped', 'failed', 'cancelled'] as const;
export const PHASES = ['waiting', ...BUSY_PHASES, ...LAST_PHASES] as const;

export type OperationKind = (typeof OPERATION_KINDS)[number];
export type BusyPhase = (typeof BUSY_PHASES)[number];
export type Phase = (typeof PHASES)[number];

/** With a `file`, its SHA-256; otherwise it comes from the update center. */
export type WantedPlugin = PluginRelease & { file: string | null };

export interface Task {
  /** How many controllers at a time. */
  batch: number;
  /** Seconds from the start of each controller's drain. */
  deadline: number | null;
  allowGaps: boolean;
  /** A removal goes on even if the controller has artifacts that are in no store. */
  allowArtifactLoss?: boolean;
  plugins: WantedPlugin[];
  alwaysRestart: boolean;
  /** A clean-up only measures. */
  dryRun: boolean;
}

export interface Operation {
  id: number;
  kind: OperationKind;
  task: Task;
  status: (typeof OPERATION_STATUSES)[number];
  stopReason: string | null;
  createdBy: string;
  createdAt: Date;
  finishedAt: Date | null;
  steps: Step[];
}

export type Cleaned = Pick<Removal, 'what' | 'name'> & { why: string } & Removed;

/** What a step has done so far, from which any leader can go on. */
export interface Progress {
  /** The controller may have been changed, so a failure leaves it drained. */
  touched?: boolean;
  /** Its active plugins, and the id of its last download, before anything was installed. */
  before?: { plugins: string[]; downloadId: number };
  /** The phase's request has been answered. */
  asked?: boolean;
  /** That of the process which is to be restarted. */
  session?: string | null;
  cleaned?: Cleaned[];
}

/** An operation's part on one controller. */
export interface Step {
  id: number;
  operationId: number;
  controllerId: number;
  controller: string;
  phase: Phase;
  /** What it waits for, or how it ended. */
  note: string | null;
  progress: Progress;
  /** When the phase began. */
  since: Date;
}

/** What a look at a step has found. Without a phase it stays in its own. */
export type Advance = Partial<Pick<Step, 'phase' | 'note' | 'progress'>>;

export const isBusy = ({ phase }: Step): boolean => (BUSY_PHASES as readonly Phase[]).includes(phase);
export const isOver = (phase: Phase): boolean => (LAST_PHASES as readonly Phase[]).includes(phase);
