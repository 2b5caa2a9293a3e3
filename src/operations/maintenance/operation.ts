import type { PluginRelease } from '../../jenkins/client/plugin-calls';
import type { RemovalRequest, RemovalResult } from '../../jenkins/client/script-calls';

export const OPERATION_KINDS = ['install', 'restart', 'remove', 'clean'] as const;
export const OPERATION_STATUSES = ['running', 'succeeded', 'failed', 'cancelled'] as const;
export const BUSY_PHASES = ['draining', 'installing', 'restarting', 'verifying', 'cleaning'] as const;
export const FINAL_PHASES = ['done', 'skipped', 'failed', 'cancelled'] as const;
export const STEP_PHASES = ['waiting', ...BUSY_PHASES, ...FINAL_PHASES] as const;

export type OperationKind = (typeof OPERATION_KINDS)[number];
export type BusyPhase = (typeof BUSY_PHASES)[number];
export type StepPhase = (typeof STEP_PHASES)[number];

/** With a `file`, its SHA-256; otherwise it comes from the update center. */
export type WantedPlugin = PluginRelease & { file: string | null };

export interface OperationSpec {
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
  task: OperationSpec;
  status: (typeof OPERATION_STATUSES)[number];
  stopReason: string | null;
  createdBy: string;
  createdAt: Date;
  finishedAt: Date | null;
  steps: OperationStep[];
}

export type CleanedItem = Pick<RemovalRequest, 'what' | 'name'> & { why: string } & RemovalResult;

/** What a step has done so far, from which any leader can go on. */
export interface StepProgress {
  /** The controller may have been changed, so a failure leaves it drained. */
  touched?: boolean;
  /** Its active plugins, and the id of its last download, before anything was installed. */
  before?: { plugins: string[]; downloadId: number };
  /** The phase's request has been answered. */
  asked?: boolean;
  /** That of the process which is to be restarted. */
  session?: string | null;
  cleaned?: CleanedItem[];
}

/** An operation's part on one controller. */
export interface OperationStep {
  id: number;
  operationId: number;
  controllerId: number;
  controller: string;
  phase: StepPhase;
  /** What it waits for, or how it ended. */
  note: string | null;
  progress: StepProgress;
  /** When the phase began. */
  since: Date;
}

/** What a look at a step has found. Without a phase it stays in its own. */
export type StepUpdate = Partial<Pick<OperationStep, 'phase' | 'note' | 'progress'>>;

export const isBusyStep = ({ phase }: OperationStep): boolean => (BUSY_PHASES as readonly StepPhase[]).includes(phase);
export const isFinalPhase = (phase: StepPhase): boolean => (FINAL_PHASES as readonly StepPhase[]).includes(phase);
