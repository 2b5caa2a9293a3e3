import type { Attempt } from '../../../builds/lifecycle/attempt.entity';
import type { Build } from '../../../builds/lifecycle/build.entity';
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
import type { NameDictionary } from './name-dictionary';

/** Where the facts of a series come from: the rows that are not yet `counted`. */
export interface FactSource<Kind extends Fact, Row> {
  series: FactSeries<Kind>;
  /** A statement that takes a limit. */
  uncounted: string;
  factOf(row: Row, names: NameDictionary, now: Date): Promise<Kind>;
}

type EndedBuild = Pick<Build, 'jobId' | 'versionId' | 'requires' | 'status' | 'createdAt' | 'startedAt'> & {
  finishedAt: Date;
  controller: string | null;
  ranFrom: Date | null;
};

const RAN_TO_END = ['succeeded', 'unstable', 'failed'];
const between = (from: Date, to: Date) => Math.max(0, to.getTime() - from.getTime());

export const ENDED_BUILDS: FactSource<BuildFact, EndedBuild> = {
  series: BUILD_SERIES,
  uncounted: `SELECT b.id, b.jobId, b.versionId, b.requires, b.status, b.createdAt, b.startedAt, b.finishedAt,
      a.controller, a.startedAt AS ranFrom
    FROM builds b FORCE INDEX (ageing) LEFT JOIN attempts a ON a.buildId = b.id AND a.number = b.attempt
    WHERE b.counted = FALSE AND b.logRemoved = FALSE AND b.finishedAt IS NOT NULL ORDER BY b.finishedAt LIMIT ?`,
  factOf: async (build, names) => ({
    endedAt: build.finishedAt.getTime(),
    jobId: build.jobId,
    controller: build.controller === null ? NONE : await names.controllerNumber(build.controller),
    status: STATUS_CODES[build.status],
    requirement: await names.requirementNumber(build),
    waitMs: between(build.createdAt, build.startedAt ?? build.finishedAt),
    durationMs: build.ranFrom && RAN_TO_END.includes(build.status) ? between(build.ranFrom, build.finishedAt) : -1,
  }),
};

type AnyAttempt = Pick<
  Attempt,
  'jobId' | 'controller' | 'status' | 'slots' | 'warm' | 'createdAt' | 'startedAt' | 'finishedAt'
> & { after: Attempt['status'] | null };

const attemptsWhere = (condition: string): FactSource<AttemptFact, AnyAttempt> => ({
  series: ATTEMPT_SERIES,
  uncounted: `SELECT a.id, a.jobId, a.controller, a.status, a.slots, a.warm, a.createdAt, a.startedAt, a.finishedAt,
      earlier.status AS after
    FROM attempts a FORCE INDEX (ageing)
    LEFT JOIN attempts earlier ON earlier.buildId = a.buildId AND earlier.number = a.number - 1
    WHERE a.counted = FALSE AND ${condition} ORDER BY a.finishedAt LIMIT ?`,
  factOf: async (attempt, names, now) => ({
    endedAt: (attempt.finishedAt ?? now).getTime(),
    jobId: attempt.jobId,
    controller: await names.controllerNumber(attempt.controller),
    status: STATUS_CODES[attempt.status],
    slots: attempt.slots,
    heldMs: between(attempt.createdAt, attempt.finishedAt ?? now),
    ran: attempt.finishedAt !== null && (attempt.startedAt !== null || attempt.status === 'lost'),
    warm: Boolean(attempt.warm),
    rerun: attempt.finishedAt !== null && (attempt.after === 'lost' || attempt.after === 'moved'),
  }),
});

export const CLOSED_ATTEMPTS = attemptsWhere('a.finishedAt IS NOT NULL');
/** An open attempt has held its slots until now, and counts for nothing else. */
export const ALL_ATTEMPTS = attemptsWhere('TRUE');
