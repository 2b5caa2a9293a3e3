import { Injectable } from '@nestjs/common';
import { AttemptsRepository } from '../../builds/lifecycle/attempts.repository';
import { BUILD_RESULTS } from '../../builds/lifecycle/status';
import { FleetService } from '../../fleet/controllers/fleet.service';
import type { ListedQuestion, ListedRun } from '../../jenkins/client/question-calls';
import { buildIdIn } from '../../jenkins/syntax/marker';
import { Clock } from '../../platform/database/clock';
import { PerTerm } from '../../platform/leadership/per-term';
import type { Term } from '../../platform/leadership/term';
import { type OpenRow, QuestionsQueries } from './questions.queries';
import { QuestionsRepository } from './questions.repository';

const MOST_OPEN_IN_A_BUILD = 1000;

export interface SeenQuestion {
  row: OpenRow;
  /** Undefined while its controller doesn't tell. */
  listed?: ListedQuestion;
  hasEnded: boolean;
}

/** A question that gets no row, and whose step fails. */
export interface RefusedQuestion {
  controllerId: number;
  run: ListedRun;
  listed: ListedQuestion;
  why: string;
}

const isOf = (run: ListedRun, row: OpenRow) => run.marker === row.marker && run.number === row.executionNumber;

/** Compares the questions that controllers list with those that are stored, and stores the new ones. */
@Injectable()
export class QuestionRecords {
  /** While no question is open and none is listed, nothing is read. */
  private readonly state = new PerTerm(() => ({ mayHaveOpen: true }));

  constructor(
    private readonly questions: QuestionsRepository,
    private readonly queries: QuestionsQueries,
    private readonly attempts: AttemptsRepository,
    private readonly fleet: FleetService,
    private readonly clock: Clock,
  ) {}

  async compare(
    term: Term,
    listings: Map<number, ListedRun[]>,
  ): Promise<{ seen: SeenQuestion[]; refused: RefusedQuestion[] }> {
    const state = this.state.of(term);
    let rows = state.mayHaveOpen ? await this.queries.findOpen() : [];
    const stored = new Set(rows.map(({ marker, key }) => `${marker} ${key}`));
    const refused: RefusedQuestion[] = [];
    let added = false;
    for (const [controllerId, runs] of listings)
      for (const run of runs) {
        const fresh = run.questions.filter(({ id }) => !stored.has(`${run.marker} ${id}`));
        if (fresh.length === 0) continue;
        state.mayHaveOpen = true;
        const why = await this.store(term, controllerId, run, fresh);
        if (why) refused.push(...fresh.map((listed) => ({ controllerId, run, listed, why })));
        else added = true;
      }
    if (added) rows = await this.queries.findOpen();
    state.mayHaveOpen = rows.length > 0;
    const controllers = new Set(state.mayHaveOpen ? (await this.fleet.all()).map(({ id }) => id) : []);
    const seen = rows.map((row) => {
      const run = listings.get(row.controllerId)?.find((it) => isOf(it, row));
      const listed = run?.questions.find(({ id }) => id === row.key);
      // An attempt that was closed in any other way may still be at work on a controller that we can't reach.
      const hasResult = BUILD_RESULTS.some((result) => result === row.attemptStatus);
      const isOver = run ? run.state !== 'loading' : hasResult || !controllers.has(row.controllerId);
      return { row, listed, hasEnded: !listed && isOver };
    });
    return { seen, refused };
  }

  /** Gives the reason if the questions are refused. */
  private async store(
    term: Term,
    controllerId: number,
    run: ListedRun,
    fresh: ListedQuestion[],
  ): Promise<string | null> {
    const attempt = (await this.attempts.ofBuild(buildIdIn(run.marker) ?? 0)).find(
      ({ marker }) => marker === run.marker,
    );
    if (!attempt) return 'its database was restored, and does not know this run';
    if (attempt.openOn !== controllerId || (attempt.executionNumber ?? run.number) !== run.number)
      return 'this run has been given up';
    if (run.questions.length > MOST_OPEN_IN_A_BUILD)
      return `a build may have ${MOST_OPEN_IN_A_BUILD} such steps at a time`;
    const about = { buildId: attempt.buildId, attemptId: attempt.id, controllerId, executionNumber: run.number };
    await term.transaction(async (tx) => {
      for (const { id: key, step } of fresh)
        await this.questions.open(tx, { ...about, step, key, createdAt: this.clock.now() });
    });
    return null;
  }
}
