import { messageOf } from '../../platform/logging/log';
import { oneLine } from '../../platform/text/words';

const LASTS_MS = 1500;

/** Tells a failure that keeps coming from one that passes, as at a restart. */
export class LastingFailures<Key> {
  private readonly failures = new Map<Key, { since: number; cause?: string }>();

  failed(key: Key, error: unknown): void {
    const since = this.failures.get(key)?.since ?? performance.now();
    const lasts = performance.now() - since >= LASTS_MS;
    this.failures.set(key, { since, cause: lasts ? oneLine(messageOf(error), 300) : undefined });
  }

  clear(key: Key): void {
    this.failures.delete(key);
  }

  causeOf(key: Key): string | undefined {
    return this.failures.get(key)?.cause;
  }
}
