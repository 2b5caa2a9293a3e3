import type { ChannelPace, ChannelSendResult } from './alert-channel';

// When a channel may be sent to again, after a message and after a failure.

/** The least time between two messages. It is Slack's limit, which also keeps within Feishu's five a second. */
const GAP_MS = 1000;
const LONGEST_RETRY_MS = 60_000;
const LONGEST_PAUSE_MS = 3_600_000;
/** A message that is refused for its content would otherwise keep all later messages waiting. */
const MAX_REFUSALS = 10;

/** Times are in milliseconds on the database's clock. */
export interface Allowance {
  /** When the next message may leave. */
  dueAt: number;
  /** When the whole burst will have been earned back. */
  restedAt: number;
}

/** What is left of a channel's allowance once a message leaves at `now`. */
export function allowanceAfterSending(restedAt: number, now: number, { burst, everyMs }: ChannelPace): Allowance {
  const rested = Math.max(restedAt, now) + everyMs;
  return { restedAt: rested, dueAt: Math.max(now + GAP_MS, rested - (burst - 1) * everyMs) };
}

/** What becomes of a message after a try, and for how long its channel is then left alone. */
export function noticeStatusAfterTry(
  result: ChannelSendResult,
  tries: number,
): { status: 'sent' | 'pending' | 'failed'; pauseMs: number } {
  if (result.ok) return { status: 'sent', pauseMs: 0 };
  if (result.refused && tries >= MAX_REFUSALS) return { status: 'failed', pauseMs: 0 };
  const backoffMs = Math.min(1000 * 2 ** (tries - 1), LONGEST_RETRY_MS);
  return { status: 'pending', pauseMs: Math.max(backoffMs, Math.min(result.pauseMs ?? 0, LONGEST_PAUSE_MS)) };
}
