import { Injectable } from '@nestjs/common';
import type { OpenAttemptCounter } from '../../fleet/controllers/open-attempt-counter';
import { Database } from '../../platform/database/database';

/** Tells the fleet's API how many attempts are open on each controller. */
@Injectable()
export class OpenAttemptsQueries implements OpenAttemptCounter {
  constructor(private readonly database: Database) {}

  async countByController(): Promise<Map<number, number>> {
    const rows = await this.database.rows<{ openOn: number; count: number }>(
      'SELECT openOn, COUNT(*) AS count FROM attempts WHERE openOn > 0 GROUP BY openOn',
    );
    return new Map(rows.map(({ openOn, count }) => [openOn, Number(count)]));
  }
}
