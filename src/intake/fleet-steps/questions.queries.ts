import { Injectable } from '@nestjs/common';
import type { AttemptStatus } from '../../builds/lifecycle/status';
import { Database } from '../../platform/database/database';
import { StoredQuestion } from './question.entity';

/** An open question, with what its attempt says of its execution. */
export type OpenRow = StoredQuestion & { job: string; marker: string; attemptStatus: AttemptStatus };

/** Reads questions with their attempts. */
@Injectable()
export class QuestionsQueries {
  constructor(private readonly database: Database) {}

  findOpen(): Promise<OpenRow[]> {
    return this.database.entities<StoredQuestion, OpenRow>(
      StoredQuestion,
      `SELECT q.*, a.job, a.marker, a.status AS attemptStatus FROM questions q STRAIGHT_JOIN attempts a ON a.id = q.attemptId
       WHERE q.open = TRUE ORDER BY q.id`,
    );
  }
}
