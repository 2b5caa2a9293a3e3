import { Injectable } from '@nestjs/common';
import { Database } from '../../../platform/database/database';

/** What transfers read from the tables of builds. */
@Injectable()
export class TransferQueries {
  constructor(private readonly database: Database) {}

  async buildOfAttempt(attemptId: number) {
    const [build] = await this.database.rows<{ job: string; number: number; tenant: string }>(
      'SELECT a.job, b.number, b.tenant FROM attempts a JOIN builds b ON b.id = a.buildId WHERE a.id = ?',
      [attemptId],
    );
    return build;
  }
}
