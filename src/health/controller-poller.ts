import type { ControllerObservation } from '../jenkins/client/controller-calls';
import type { JenkinsClient } from '../jenkins/client/jenkins-client';
import { JenkinsError } from '../jenkins/jenkins-error';
import { nextPollAt, type Silence, silenceAfterMiss } from './verdict';

const PATIENCE_MS = 2000;
const HEDGE_MS = 1000;
const LONGEST_POLL_MS = 10_000;
/** `isDue` is asked many times a second, so a gap this long is a stall of this process. */
const STALL_MS = 2000;
/** A controller's polls bring no more than this on average, so that one with huge answers takes little of the main thread. */
const BYTES_PER_MS = 4000;

/** When to ask one controller, and what its answers and silences add up to. Times are monotonic. */
export class ControllerPoller {
  silence: Silence | null = null;
  /** Since its last good answer it has shown Jenkins' page for a start or a restart. */
  sawStarting = false;
  private readonly underWay = new Set<{ askedAt: number }>();
  private lastAskedAt = -Infinity;
  /** When the newest poll that has been answered was sent. Older ones no longer count. */
  private heardAt = -Infinity;
  private latencyMs = 0;
  private soonAt = Infinity;
  private lookedAt = Infinity;
  private restUntil = 0;

  constructor(private readonly downAfterMs: number) {}

  pollSoon(inMs: number): void {
    this.soonAt = Math.min(this.soonAt, performance.now() + inMs);
  }

  /** A poll that hangs counts as missed, and the next is sent beside it, as the first may never be answered. */
  isDue(now: number, intervalMs: number): boolean {
    // Nobody was listening, so the controller gets the full time again, as under a new leader.
    if (now - this.lookedAt > STALL_MS) [this.silence, this.heardAt] = [null, now];
    this.lookedAt = now;
    const oldest = [...this.underWay].find(({ askedAt }) => askedAt > this.heardAt);
    if (!oldest)
      return now >= Math.max(Math.min(nextPollAt(this.lastAskedAt, intervalMs), this.soonAt), this.restUntil);
    // A controller that is always slow is not missed for being so.
    const patience = Math.min(Math.max(PATIENCE_MS, 2 * this.latencyMs), this.downAfterMs / 3);
    if (now - oldest.askedAt < patience) return false;
    this.silence = silenceAfterMiss(this.silence, oldest.askedAt, 'other', 'no answer in time');
    return now - this.lastAskedAt >= Math.min(HEDGE_MS, this.downAfterMs / 4);
  }

  /** Null if it failed, or a later poll was answered first. */
  async poll(client: JenkinsClient): Promise<{ observation: ControllerObservation; askedAt: number } | null> {
    const askedAt = performance.now();
    const ticket = { askedAt };
    this.lastAskedAt = askedAt;
    this.soonAt = Infinity;
    this.underWay.add(ticket);
    const answer = await client.controller
      .observe(Math.min(this.downAfterMs, LONGEST_POLL_MS))
      .catch((error: unknown) =>
        error instanceof JenkinsError ? error : new JenkinsError('garbled', "an answer that is not Jenkins'"),
      );
    this.underWay.delete(ticket);
    if (askedAt < this.heardAt) return null;
    this.heardAt = askedAt;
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
