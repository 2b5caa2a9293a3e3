import { Injectable } from '@nestjs/common';
import type { Sql } from '../../../platform/database/sql';
import {
  ATTEMPT_SERIES,
  type AttemptFact,
  BUILD_SERIES,
  type BuildFact,
  type Fact,
  type FactSeries,
  NONE,
  STATUS_CODES,
} from './fact-format';
import { NameDictionary } from './name-dictionary';
import { type EndedBuild, type UncountedAttempt, UncountedRowsQueries } from './uncounted-rows.queries';

/** Where the facts of a series come from: the rows that are not yet marked as `counted`. */
export interface FactSource<Kind extends Fact, Row> {
  series: FactSeries<Kind>;
  readUncounted(sql: Sql, limit: number): Promise<Row[]>;
  factOf(row: Row, now: Date): Promise<Kind>;
}

/** One row after the other, as each may have to store a new name. */
export async function factsOf<Kind extends Fact, Row>(
  source: FactSource<Kind, Row>,
  rows: Row[],
  now: Date,
): Promise<Kind[]> {
  const facts: Kind[] = [];
  for (const row of rows) facts.push(await source.factOf(row, now));
  return facts;
}

const RAN_TO_END = ['succeeded', 'unstable', 'failed'];
const msBetween = (from: Date, to: Date) => Math.max(0, to.getTime() - from.getTime());

/** Turns rows of builds and attempts into facts. */
@Injectable()
export class FactSources {
  readonly endedBuilds: FactSource<BuildFact, EndedBuild> = {
    series: BUILD_SERIES,
    readUncounted: (sql, limit) => this.queries.endedBuilds(sql, limit),
    factOf: (build) => this.buildFact(build),
  };
  readonly closedAttempts = this.attempts('closed');
  /** An open attempt has used its slots until now, and counts for nothing else. */
  readonly allAttempts = this.attempts('all');

  constructor(
    private readonly queries: UncountedRowsQueries,
    private readonly names: NameDictionary,
  ) {}

  private attempts(which: 'closed' | 'all'): FactSource<AttemptFact, UncountedAttempt> {
    return {
      series: ATTEMPT_SERIES,
      readUncounted: (sql, limit) => this.queries.attempts(sql, which, limit),
      factOf: (attempt, now) => this.attemptFact(attempt, now),
    };
  }

  private async buildFact(build: EndedBuild): Promise<BuildFact> {
    const { status, finishedAt, lastAttemptStartedAt: ranFrom } = build;
    return {
      endedAt: finishedAt.getTime(),
      jobId: build.jobId,
      controller: build.controller === null ? NONE : await this.names.controllerNumber(build.controller),
      status: STATUS_CODES[status],
      requirement: await this.names.requirementNumber(build),
      waitMs: msBetween(build.createdAt, build.startedAt ?? finishedAt),
      durationMs: ranFrom && RAN_TO_END.includes(status) ? msBetween(ranFrom, finishedAt) : -1,
    };
  }

  private async attemptFact(attempt: UncountedAttempt, now: Date): Promise<AttemptFact> {
    const { status, previousStatus, finishedAt } = attempt;
    return {
      endedAt: (finishedAt ?? now).getTime(),
      jobId: attempt.jobId,
      controller: await this.names.controllerNumber(attempt.controller),
      status: STATUS_CODES[status],
      slots: attempt.slots,
      occupiedMs: msBetween(attempt.createdAt, finishedAt ?? now),
      ran: finishedAt !== null && (attempt.startedAt !== null || status === 'lost'),
      warm: Boolean(attempt.warm),
      rerun: finishedAt !== null && (previousStatus === 'lost' || previousStatus === 'moved'),
    };
  }
}
