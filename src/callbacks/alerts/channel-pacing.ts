import type { ChannelPace, ChannelSendResult } from './channels/alert-channel';

/** Slack's limit, which also keeps within Feishu's five a second. */
const GAP_MS = 1000;
const LONGEST_RETRY_MS = 60_000;
const LONGEST_PAUSE_MS = 3_600_000;
/** A message that is refused for what it holds would otherwise keep all later ones waiting. */
const MOST_REFUSALS = 10;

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
  outcome: ChannelSendResult,
  tries: number,
): { status: 'sent' | 'pending' | 'failed'; pauseMs: number } {
  if (outcome.ok) return { status: 'sent', pauseMs: 0 };
  if (outcome.refused && tries >= MOST_REFUSALS) return { status: 'failed', pauseMs: 0 };
  const backoffMs = Math.min(1000 * 2 ** (tries - 1), LONGEST_RETRY_MS);
  return { status: 'pending', pauseMs: Math.max(backoffMs, Math.min(outcome.pauseMs ?? 0, LONGEST_PAUSE_MS)) };
}
