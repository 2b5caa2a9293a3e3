import type { Attempt } from '../../builds/lifecycle/attempt.entity';
import type { ParameterColumns } from '../../builds/lifecycle/build-parameters.service';
import type { ExecutionRef } from '../../jenkins/syntax/job-name';
import type { BranchAttempt } from './commit-tracker';
import type { ExecutionStopper } from './execution-stopper';
import type { StepWait } from './step-wait';

// What the leader keeps in memory between polls. Nothing here is needed to carry on, so a new leader begins without it.
// Times are monotonic.

/** How far the reading of one attempt's log has got. */
export interface LogState {
  lastRead: { at: number; tookMs: number };
  /** The read that is under way. */
  reading?: Promise<void>;
  /** Cached for the masking. */
  secretsInJob?: string[];
  build?: ParameterColumns;
}

/** One attempt whose trigger has been sent. */
export class TrackedAttempt {
  /**
   * Set while a step is under way: an attempt takes one step at a time, and a slow one holds up no other attempt. It resolves
   * once the execution is accounted for, which may be long before its log is archived.
   */
  step?: Promise<void>;
  /** When the last step ended. A row that was read before then is out of date. */
  steppedAt = 0;
  /** A poll that no longer showed the execution came while a step was under way. */
  missedEnd = false;

  searchedAt = -Infinity;
  unreadableSince?: number;
  /** When Jenkins was last seen to block its queue item. */
  blockedAt?: number;
  /** The step of its execution that Jenkins keeps waiting, and when that was first seen. */
  stepWait?: StepWait & { since: number };
  /** Its waiting steps' labels that only the script console shows, by item id, and when the next may be asked for. */
  readonly hiddenLabels = new Map<number, string | null>();
  askLabelAt = 0;
  /** The age at which the running execution's script and parameters are next read. */
  inspectAtMs = 2000;
  /** How many more times they are read early, because its script has set a rule that its job is not known to have. */
  earlyInspections = 3;
  /** For a rerun, once it has been looked up: the earlier attempt whose commit it must build. */
  rerunOf?: { first: BranchAttempt | undefined };

  /** Its job has `abortPrevious`, and the older builds have been superseded. */
  abortedPrevious?: boolean;

  stopper?: ExecutionStopper;
  /** The first stop came while the Pipeline had only just begun. */
  stoppedEarly?: boolean;
  /** Why the controller refused the last stop. */
  stopRefused: string | null = null;

  readonly log: LogState = { lastRead: { at: -Infinity, tookMs: 0 } };
  /** How often the end of the log could not be read. */
  logFailures = 0;

  /** `attempt` is the row as it was first seen. */
  constructor(readonly attempt: Attempt) {}
}

/** A running execution that belongs to no open attempt. */
export interface ForeignExecution {
  ref: ExecutionRef;
  seenAt: number;
  /** The execution's age at which its job is next checked for triggers. */
  checkAtMs: number;
  /** Its job is not one of our copies, or has no script that could declare triggers. */
  harmless: boolean;
}

/** One controller. */
export class TrackedController {
  /** By attempt id. */
  readonly attempts = new Map<number, TrackedAttempt>();
  /** A poll that was sent before an attempt closed may still show its execution. */
  recentlyClosed: { attempt: Attempt; at: number }[] = [];
  foreignExecutions = new Map<string, ForeignExecution>();
  /** For the stale executions that are being stopped. */
  stoppers = new Map<string, ExecutionStopper>();
  /** Set while stale executions are being stopped. */
  abortingStale?: Promise<void>;
}
