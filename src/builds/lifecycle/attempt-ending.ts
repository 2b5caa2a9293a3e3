import type { BuildState } from './build.entity';
import type { AttemptStatus, BuildResult, BuildStatus } from './status';

/** A build that kills its controllers stops after this many losses. */
export const MAX_LOSSES = 3;

/** How an attempt came to its end. */
export type AttemptEnding =
  /** Its execution finished. With `asError` it was stopped because it could not go on, so its result is not the build's. */
  | { kind: 'result'; result: BuildResult; reason?: string | null; asError?: true }
  /** Its queue item was cancelled. */
  | { kind: 'cancelled'; reason: string }
  /** It provably never started. With `last`, the build is not tried again. */
  | { kind: 'refused'; reason: string; last: boolean }
  /** It was never sent. */
  | { kind: 'withdrawn'; reason: string }
  /** It was sent, and provably left Jenkins' queue without running, through no fault of the job or the controller. */
  | { kind: 'unqueued'; reason: string }
  /** It was stopped, or vanished, while its controller was being drained. */
  | { kind: 'moved'; reason: string }
  /** It may have run, and there is no result. */
  | { kind: 'lost'; reason: string }
  /** An operator says what is to become of a build whose outcome is unknown. */
  | { kind: 'settled'; as: 'lost' | 'queued'; reason: string };

/** The statuses that an attempt and its build get when the attempt ends. */
export interface NextStatus {
  attempt: AttemptStatus;
  build: BuildStatus;
  reason: string | null;
}

/** A stop can show as a failure too, so an evicted attempt keeps its result only if it clearly ran to its end. */
export function endingOfEvicted(ending: AttemptEnding, controller: string): AttemptEnding {
  const cutShort =
    ending.kind === 'result'
      ? ['aborted', 'failed'].includes(ending.result)
      : ['cancelled', 'lost'].includes(ending.kind);
  return cutShort ? { kind: 'moved', reason: `${controller} was drained, and the deadline passed` } : ending;
}

/** What an ending means for the build. `losses` counts its earlier lost attempts. */
export function nextStatusAfter(
  ending: AttemptEnding,
  { stopReason, onLoss }: Pick<BuildState, 'stopReason' | 'onLoss'>,
  losses: number,
): NextStatus {
  const reason = ending.reason ?? null;
  const requeue = (attempt: AttemptStatus): NextStatus =>
    stopReason ? { attempt, build: 'aborted', reason: stopReason } : { attempt, build: 'queued', reason };
  switch (ending.kind) {
    case 'result':
      if (ending.asError) return { attempt: ending.result, build: 'error', reason };
      return {
        attempt: ending.result,
        build: ending.result,
        reason: ending.result === 'aborted' ? (stopReason ?? reason) : reason,
      };
    case 'cancelled':
      return { attempt: 'aborted', build: 'aborted', reason: stopReason ?? reason };
    case 'withdrawn':
    case 'moved':
      return requeue(ending.kind);
    case 'unqueued':
      return requeue('withdrawn');
    case 'refused':
      return ending.last && !stopReason ? { attempt: 'refused', build: 'error', reason } : requeue('refused');
    case 'settled':
      return ending.as === 'lost' ? { attempt: 'lost', build: 'lost', reason } : requeue('lost');
    case 'lost':
      if (onLoss === 'never') return { attempt: 'lost', build: 'lost', reason };
      if (stopReason || losses + 1 < MAX_LOSSES) return requeue('lost');
      return {
        attempt: 'lost',
        build: 'lost',
        reason: `${reason}. It has been lost ${MAX_LOSSES} times, and is not run again`,
      };
  }
}
