import type { PluginRelease } from '../../jenkins/client/plugin-calls';
import type { RemovalRequest, RemovalResult } from '../../jenkins/client/script-calls';
import type { OperationStep } from './operation-step.entity';
import type { Operation } from './operation.entity';

export const OPERATION_KINDS = ['install', 'restart', 'remove', 'clean'] as const;
export const OPERATION_STATUSES = ['running', 'succeeded', 'failed', 'cancelled'] as const;
export const BUSY_PHASES = ['draining', 'installing', 'restarting', 'verifying', 'cleaning'] as const;
export const FINAL_PHASES = ['done', 'skipped', 'failed', 'cancelled'] as const;
export const STEP_PHASES = ['waiting', ...BUSY_PHASES, ...FINAL_PHASES] as const;

export type OperationKind = (typeof OPERATION_KINDS)[number];
export type OperationStatus = (typeof OPERATION_STATUSES)[number];
export type BusyPhase = (typeof BUSY_PHASES)[number];
export type StepPhase = (typeof STEP_PHASES)[number];

/** `file` is the SHA-256 of an uploaded file, or null for a plugin from the update center. */
export type WantedPlugin = PluginRelease & { file: string | null };

/** What an operation was asked to do. */
export interface OperationSpec {
  /** How many controllers at a time. */
  batch: number;
  /** Seconds from the start of each controller's drain until its builds are evicted. */
  deadline: number | null;
  allowGaps: boolean;
  /** A removal goes on even if the controller has artifacts that are in no store. */
  allowArtifactLoss?: boolean;
  plugins: WantedPlugin[];
  alwaysRestart: boolean;
  /** A clean-up only measures. */
  dryRun: boolean;
}

export type OperationWithSteps = Operation & { steps: OperationStep[] };

/** An operation that is planned and not yet stored. */
export type OperationDraft = Pick<Operation, 'kind' | 'spec' | 'createdBy'> & {
  steps: Pick<OperationStep, 'controllerId' | 'controller' | 'phase' | 'note'>[];
};

/** A workspace, some executions or a job's copy that a clean-up removed or spared. */
export type CleanedItem = Pick<RemovalRequest, 'what' | 'name'> & { why: string } & RemovalResult;

/** What a step has done so far, so that a new leader can continue it. */
export interface StepProgress {
  /** The controller may have been changed, so a failure leaves it drained. */
  touched?: boolean;
  /** The controller's active plugins, and the id of its last download, before anything was installed. */
  before?: { plugins: string[]; downloadId: number };
  /** The request that this phase makes has been sent and answered. */
  asked?: boolean;
  /** The session of the Jenkins process as the phase began. Another session means that Jenkins has restarted. */
  session?: string | null;
  cleaned?: CleanedItem[];
}

/** What is to be stored about a step. Without a `phase`, the step stays in its present one. */
export type StepUpdate = Partial<Pick<OperationStep, 'phase' | 'note' | 'progress'>>;

export const isBusyStep = ({ phase }: OperationStep): boolean => (BUSY_PHASES as readonly StepPhase[]).includes(phase);
export const isFinalPhase = (phase: StepPhase): boolean => (FINAL_PHASES as readonly StepPhase[]).includes(phase);
