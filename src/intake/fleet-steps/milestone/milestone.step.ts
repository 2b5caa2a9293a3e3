import { Injectable } from '@nestjs/common';
import { z } from 'zod';
import { EventCenter } from '../../../events/event-center';
import { Superseder } from '../../../execution/superseding/superseder';
import { SupersedingQueries } from '../../../execution/superseding/superseding.queries';
import type { Transaction } from '../../../platform/database/transaction';
import type { Term } from '../../../platform/leadership/term';
import type { Loop } from '../../../platform/loops/loop';
import { Loops } from '../../../platform/loops/loops';
import { KeyedMutex } from '../../../platform/util/keyed-mutex';
import type { Asker, FleetStep, Question, Reply } from '../fleet-step';
import { FleetSteps } from '../fleet-steps';
import { overtakes, type Reached, refuserOf } from './milestone-order';
import { MilestonesQueries } from './milestones.queries';
import { MilestonesRepository } from './milestones.repository';

const args = z.object({ ordinal: z.int32() });

/** The step `milestone`. A build that may not pass gets no reply, and is interrupted like the older ones of a build that may. */
@Injectable()
export class MilestoneStep implements FleetStep<z.infer<typeof args>> {
  readonly name = 'milestone';
  readonly args = args;
  /** By job id. Two builds that ask at once must each see what the other has passed. */
  private readonly mutex = new KeyedMutex();
  /** The ids of the builds whose end supersedes others. This only saves waking the loop for every build's end. */
  private unsettled = new Set<number>();
  private readonly loop: Loop;

  constructor(
    steps: FleetSteps,
    loops: Loops,
    events: EventCenter,
    private readonly milestones: MilestonesRepository,
    private readonly reached: MilestonesQueries,
    private readonly superseder: Superseder,
    private readonly queries: SupersedingQueries,
  ) {
    steps.register(this);
    this.loop = loops.onLeader({ name: 'settling milestones', item: 'build', everyMs: 1000 }, (term) =>
      this.settleEnded(term),
    );
    events.on('build.ended', ({ buildId }) => this.unsettled.has(buildId) && this.loop.wake());
  }

  async begin(term: Term, question: Question, { ordinal }: z.infer<typeof args>, { build }: Asker): Promise<void> {
    const { id: questionId, buildId, attemptId } = question;
    const { jobId, number } = build;
    // A run that has been given up neither passes nor supersedes anything.
    if (!question.heard) return;
    this.unsettled.add(buildId);
    await this.inOrder(term, jobId, async (tx) => {
      if (await this.milestones.has(tx, questionId)) return;
      const position = (await this.milestones.positionsOf(tx, [attemptId])).get(attemptId) ?? null;
      const refuser = refuserOf(position, ordinal, await this.reached.newerThan(tx, jobId, number));
      const passed = refuser === undefined;
      await this.milestones.add(tx, { questionId, buildId, attemptId, jobId, number, ordinal, passed, settled: false });
      if (!passed) await this.superseder.supersede(tx, [buildId], refuser, 'milestone');
      await this.supersedeOvertaken(tx, jobId, { number, ordinal, ended: false });
    });
  }

  async replies(_: Term, questions: Question[]): Promise<Map<number, Reply>> {
    const passed = await this.milestones.passedAmong(questions.flatMap(({ id, heard }) => (heard ? id : [])));
    return new Map(passed.map((id) => [id, { state: 'passed' }]));
  }

  private async settleEnded(term: Term): Promise<void> {
    const builds = await this.reached.unsettled();
    this.unsettled = new Set(builds.map(({ buildId }) => buildId));
    for (const build of builds.filter(({ ended }) => ended))
      await this.loop.attempt({ id: build.buildId }, () =>
        this.inOrder(term, build.jobId, async (tx) => {
          await this.supersedeOvertaken(tx, build.jobId, build);
          await this.milestones.settle(tx, build.buildId);
        }),
      );
  }

  /** A build that waits, or runs again, is before its first milestone. */
  private async supersedeOvertaken(tx: Transaction, jobId: number, newer: Reached): Promise<void> {
    const older = await this.queries.olderOpen(tx, jobId, newer.number);
    if (older.length === 0) return;
    const positions = await this.milestones.positionsOf(
      tx,
      older.flatMap(({ attemptId }) => attemptId ?? []),
    );
    const overtaken = older.filter(({ attemptId }) => overtakes(newer, positions.get(attemptId ?? 0) ?? null));
    await this.superseder.supersede(
      tx,
      overtaken.map(({ id }) => id),
      newer.number,
      'milestone',
    );
  }

  private inOrder(term: Term, jobId: number, work: (tx: Transaction) => Promise<void>): Promise<void> {
    return this.mutex.run(String(jobId), () => term.transaction(work));
  }
}
