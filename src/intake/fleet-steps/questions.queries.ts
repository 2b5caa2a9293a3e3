import { Injectable } from '@nestjs/common';
import type { AttemptStatus } from '../../builds/lifecycle/status';
import { Database } from '../../platform/database/database';
import { StoredQuestion } from './question.entity';

/** An open question, with what its attempt says of its execution. */
export type OpenRow = StoredQuestion & {
  job: string;
  marker: string;
  attemptStatus: AttemptStatus;
  /** The round in which its build has been superseded, if the build has yet to hear of it. */
  owedInterruption: number | null;
};

/** Reads questions with their attempts. */
@Injectable()
export class QuestionsQueries {
  constructor(private readonly database: Database) {}

  findOpen(): Promise<OpenRow[]> {
    return this.database.entities<StoredQuestion, OpenRow>(
      StoredQuestion,
      `SELECT q.*, a.job, a.marker, a.status AS attemptStatus,
         (SELECT s.round FROM supersessions s STRAIGHT_JOIN builds b ON b.id = s.buildId
          WHERE s.buildId = q.buildId AND s.toldAttempt <> a.number AND b.stopReason IS NULL) AS owedInterruption
       FROM questions q STRAIGHT_JOIN attempts a ON a.id = q.attemptId
       WHERE q.open = TRUE ORDER BY q.id`,
    );
  }
}
