import type { ControllerObservation } from '../jenkins/client/controller-calls';
import type { JenkinsClient } from '../jenkins/client/jenkins-client';
import { JenkinsError } from '../jenkins/jenkins-error';
import { isPollDue } from './poll-pace';
import { type Silence, silenceAfterMiss } from './verdict';

/** A poll that has had no answer for this long counts as missed. */
const MISSED_AFTER_MS = 2000;
/** The time between further polls while earlier ones hang. */
const HEDGE_MS = 1000;
const POLL_TIMEOUT_MS = 10_000;
/** `isDue` is asked many times a second, so a gap this long is a stall of this process. */
const STALL_MS = 2000;
/** Polls are spaced to keep a controller's answers below this rate, so that huge ones don't fill the main thread. */
const BYTES_PER_MS = 4000;

/** Sends one controller's polls, says when the next is due, and keeps count of those that were missed. Times are monotonic. */
export class ControllerPoller {
  silence: Silence | null = null;
  /** Since its last good answer the controller has shown Jenkins' page for a start or a restart. */
  sawStarting = false;
  /** When the latest regular round ran. */
  roundAt = -Infinity;
  private readonly underWay = new Set<{ askedAt: number }>();
  private lastAskedAt = -Infinity;
  /** When the newest poll that has been answered was sent. Older polls no longer count. */
  private answeredPollAt = -Infinity;
  private latencyMs = 0;
  /** When a poll that was brought forward is due. */
  private soonAt = Infinity;
  private checkedAt = Infinity;
  /** No poll is sent before this, which keeps to `BYTES_PER_MS`. */
  private restUntil = 0;

  constructor(private readonly downAfterMs: number) {}

  pollSoon(inMs: number): void {
    this.soonAt = Math.min(this.soonAt, performance.now() + inMs);
  }

  /** A poll that hangs counts as missed, and the next is sent beside it, as the first may never be answered. */
  isDue(now: number, intervalMs: number): boolean {
    // No answer could be received during the stall, so the controller gets the full time again, as under a new leader.
    if (now - this.checkedAt > STALL_MS) [this.silence, this.answeredPollAt] = [null, now];
    this.checkedAt = now;
    const oldest = [...this.underWay].find(({ askedAt }) => askedAt > this.answeredPollAt);
    if (!oldest)
      return (
        now >= this.restUntil && (now >= this.soonAt || isPollDue(this.lastAskedAt, intervalMs, now, this.roundAt))
      );
    // A controller that is always slow gets more time before a poll counts as missed.
    const missedAfterMs = Math.min(Math.max(MISSED_AFTER_MS, 2 * this.latencyMs), this.downAfterMs / 3);
    if (now - oldest.askedAt < missedAfterMs) return false;
    this.silence = silenceAfterMiss(this.silence, oldest.askedAt, 'other', 'no answer in time');
    return now - this.lastAskedAt >= Math.min(HEDGE_MS, this.downAfterMs / 4);
  }

  /** Null if the poll failed, or a later poll was answered first. */
  async poll(client: JenkinsClient): Promise<{ observation: ControllerObservation; askedAt: number } | null> {
    const askedAt = performance.now();
    const request = { askedAt };
    this.lastAskedAt = askedAt;
    this.soonAt = Infinity;
    this.underWay.add(request);
    const answer = await client.controller
      .observe(Math.min(this.downAfterMs, POLL_TIMEOUT_MS))
      .catch((error: unknown) =>
        error instanceof JenkinsError ? error : new JenkinsError('garbled', "an answer that is not Jenkins'"),
      );
    this.underWay.delete(request);
    if (askedAt < this.answeredPollAt) return null;
    this.answeredPollAt = askedAt;
    if (answer instanceof JenkinsError) {
      const miss = answer.starting ? 'starting' : answer.kind === 'refused' ? 'refused' : 'other';
      this.sawStarting ||= answer.starting;
      this.silence = silenceAfterMiss(this.silence, askedAt, miss, answer.message);
      return null;
    }
    this.silence = null;
    this.sawStarting = false;
    this.latencyMs = performance.now() - askedAt;
    this.restUntil = askedAt + answer.size / BYTES_PER_MS;
    return { observation: answer, askedAt };
  }
}
