import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { EventCenter } from '../../events/event-center';
import type { Build } from '../lifecycle/build.entity';

const EVERY_MS = 1000;
/** For the logs that nobody watches, in the whole fleet. */
const READS_PER_SECOND = 100;
const WATCHED_MS = 10_000;
const COUNT_MS = 3000;
const MAX_WATCHED = 10_000;

/**
 * Says how often a running build's log is read: every second, or where very many run, less often unless it is watched.
 */
@Injectable()
export class LogPollRate {
  private readonly watched = new LRUCache<number, true>({ max: MAX_WATCHED, ttl: WATCHED_MS });
  /**
   * Counts the running builds: those that `intervalMs` was asked about in this period, and how many there were in the
   * last.
   */
  private running = { ids: new Set<number>(), since: 0, before: 0 };

  constructor(private readonly events: EventCenter) {
    events.on('log.watched', ({ buildId }) => this.watched.set(buildId, true));
  }

  /** Tells the leader that someone is reading the build's log through this instance. */
  markWatched({ id, finishedAt }: Pick<Build, 'id' | 'finishedAt'>): void {
    if (!finishedAt && this.watched.getRemainingTTL(id) < WATCHED_MS / 2)
      this.events.emit('log.watched', { buildId: id });
  }

  intervalMs(buildId: number, now = performance.now()): number {
    if (now - this.running.since > COUNT_MS)
      this.running = { ids: new Set(), since: now, before: this.running.ids.size };
    const running = Math.max(this.running.ids.add(buildId).size, this.running.before);
    return this.watched.has(buildId) ? EVERY_MS : Math.max(EVERY_MS, (1000 * running) / READS_PER_SECOND);
  }
}
