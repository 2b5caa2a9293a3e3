import { Injectable } from '@nestjs/common';
import type { FastifyRequest } from 'fastify';
import { EventCenter } from '../../events/event-center';
import { sha256 } from '../../platform/crypto/digest';
import { Clock } from '../../platform/database/clock';
import { Database } from '../../platform/database/database';

const REMEMBERED_MS = 5 * 60_000;

const keyOf = ({ headers }: FastifyRequest) => sha256(headers.authorization ?? '');

/**
 * Remembers the tokens that have recently scraped this instance, so that they can still scrape while the database is
 * unavailable.
 */
@Injectable()
export class KnownScrapers {
  private readonly checkedAt = new Map<string, number>();

  constructor(
    events: EventCenter,
    private readonly database: Database,
    private readonly clock: Clock,
  ) {
    events.on('token.changed', () => this.checkedAt.clear());
  }

  /** Call this only for a request whose token the guard has accepted. */
  add(request: FastifyRequest): void {
    for (const [key, at] of this.checkedAt) if (!this.isRecent(at)) this.checkedAt.delete(key);
    this.checkedAt.set(keyOf(request), this.clock.now().getTime());
  }

  forget(request: FastifyRequest): void {
    this.checkedAt.delete(keyOf(request));
  }

  has(request: FastifyRequest): boolean {
    return this.isRecent(this.checkedAt.get(keyOf(request)) ?? -Infinity);
  }

  /** A token doesn't age while the database is unavailable, however long that lasts. */
  private isRecent(at: number): boolean {
    return (this.database.unavailableSince ?? this.clock.now()).getTime() - at < REMEMBERED_MS;
  }
}
