import type { AttemptStatus, BuildStatus, BuildResult } from './status';

/** The columns of `builds` that transitions work with. */
export interface BuildState {
  id: number;
  tenant: string;
  jobId: number;
  versionId: number;
  status: BuildStatus;
  /** The number of its latest attempt. */
  attempt: number;
  /** How many events it has announced. */
  sequence: number;
  /** Why it is to be stopped, once someone has asked for that. */
  stopReason: string | null;
  lane: string;
  onLoss: 'rerun' | 'never';
  waitTimeout: number | null;
  callbackUrl: string | null;
  /** About how many bytes its parameters and other text take. */
  size: number;
  createdAt: Date;
  /** Set only while it is queued. */
  expiresAt: Date | null;
  startedAt: Date | null;
}

export const LOCK_BUILDS = `SELECT id, tenant, jobId, versionId, status, attempt, sequence, stopReason, lane, onLoss, waitTimeout,
  callbackUrl, size, createdAt, expiresAt, startedAt FROM builds FORCE INDEX (PRIMARY) WHERE id IN (?) FOR UPDATE`;

/** A row of `builds`. `requires`, `parameters` and `metadata` are JSON, kept as text so that keys stay in order. */
export interface Build extends BuildState {
  number: number;
  reason: string | null;
  priority: number;
  requires: string;
  /** Its concurrency group, as it is shown and as it is compared. */
  groupName: string | null;
  groupKey: string | null;
  /** Secret values are hidden here, and sealed in `secretParameters`. */
  parameters: string;
  secretParameters: string | null;
  /** JSON: the values of parameters that the caller left out, where the job version alone doesn't tell them. */
  defaults: string | null;
  requestedBy: string | null;
  metadata: string;
  submittedBy: string;
  requestId: string;
  /** Unique. From the Idempotency-Key, or made up, so that saving can always be repeated. */
  requestKey: string;
  requestDigest: string | null;
  rebuildOf: number | null;
  /** JSON. Null unless a trigger made it, or it builds a push again. */
  cause: string | null;
  /** When the first of the events that led to it happened, if that was not its own submission. */
  originAt: Date | null;
  finishedAt: Date | null;
  /** Retention has deleted its log. */
  logRemoved: boolean;
  /** No age and no rule of its job deletes it, its log or its artifacts. */
  keepForever: boolean;
}

/** A row of `attempts`. */
export interface Attempt {
  id: number;
  buildId: number;
  number: number;
  controllerId: number;
  controller: string;
  controllerUrl: string;
  /** The controller's id while the attempt is open. */
  openOn: number | null;
  jobId: number;
  versionId: number;
  /** The name of the copy. */
  job: string;
  slots: number;
  /** Why it went to this controller. */
  placement: string | null;
  /** It was placed where a workspace of its job stood ready. */
  warm: boolean;
  /** Which of the job's workspaces there it is likely to get: 1, or 2 for `@2`, and so on. */
  workspace: number;
  /** The controller takes no other build while this is open. */
  locks: boolean;
  /** It is to be stopped, to run elsewhere. */
  moving: boolean;
  /** It was still under way then, and is being stopped. Otherwise its result is its own. */
  cutShort: boolean;
  /** We cancel its queue item, so that whoever finds it cancelled knows that no person did it. */
  takenBack: boolean;
  marker: string;
  status: AttemptStatus;
  /** Why it ended as it did, or what it is waiting for. */
  reason: string | null;
  /** The controller's session when it was sent, or last seen running. */
  session: string | null;
  queueId: number | null;
  executionNumber: number | null;
  /** The execution's result, when that is known and its log is not yet archived. */
  outcome: BuildResult | null;
  commitId: string | null;
  repository: string | null;
  /** The branch whose head that commit was, as `origin/main`. */
  branch: string | null;
  createdAt: Date;
  /** Committed before the trigger leaves, and never cleared: this is what makes it at most once. */
  sentAt: Date | null;
  startedAt: Date | null;
  finishedAt: Date | null;
}

const ATTEMPT_STATE = [
  'id',
  'buildId',
  'controllerId',
  'controller',
  'status',
  'outcome',
  'moving',
  'cutShort',
  'createdAt',
  'sentAt',
] as const;

/** The columns of `attempts` that transitions work with. */
export type AttemptState = Pick<Attempt, (typeof ATTEMPT_STATE)[number]>;

export const LOCK_OPEN_ATTEMPTS = `SELECT ${ATTEMPT_STATE.join(', ')} FROM attempts FORCE INDEX (PRIMARY)
  WHERE id IN (?) AND openOn IS NOT NULL FOR UPDATE`;

export type OpenAttempt = Attempt & Pick<BuildState, 'stopReason' | 'onLoss'>;
