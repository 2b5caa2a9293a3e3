import { Injectable } from '@nestjs/common';
import { z } from 'zod';
import { JobsRepository } from '../../../jobs/jobs.repository';
import type { Transaction } from '../../../platform/database/transaction';
import type { Term } from '../../../platform/leadership/term';
import { type Asker, type FleetStep, type Question, type Reply, StepFailure } from '../fleet-step';
import { FleetSteps } from '../fleet-steps';
import { ChildBuildsQueries } from './child-builds.queries';
import { ChildBuildsRepository } from './child-builds.repository';
import { ChildFollower } from './child-follower';

const args = z.object({ runId: z.string().max(1000), propagateAbort: z.boolean().default(false) });
type Args = z.infer<typeof args>;

/** The step `waitForBuild`: waits for a build of the asker's tenant, named as `job#number`. */
@Injectable()
export class WaitForBuildStep implements FleetStep<Args> {
  readonly name = 'waitForBuild';
  readonly args = args;

  constructor(
    steps: FleetSteps,
    private readonly follower: ChildFollower,
    private readonly children: ChildBuildsRepository,
    private readonly queries: ChildBuildsQueries,
    private readonly jobs: JobsRepository,
  ) {
    steps.register(this);
  }

  replies = (term: Term, questions: Question[]): Promise<Map<number, Reply>> => this.follower.replies(term, questions);
  end = (tx: Transaction, question: Question): Promise<void> => this.follower.end(tx, question);

  async begin(term: Term, question: Question, { runId, propagateAbort }: Args, { build }: Asker): Promise<void> {
    if ((await this.queries.ofQuestions([question.id])).length > 0) return;
    const [, name = '', number = 0] = /^(.+)#(\d{1,9})$/.exec(runId) ?? [];
    const job = await this.jobs.findByName(build.tenant, name);
    const childId = job && (await this.queries.buildIdOf(job.id, Number(number)));
    if (!job || !childId) throw new StepFailure(`No build exists with runId ${runId}`);
    const { id: questionId, attemptId } = question;
    const note = `Waiting for ${job.name} #${number} to complete`;
    const link = { parentId: build.id, attemptId, questionId, childId, jobId: job.id, request: null, note };
    await term.transaction((tx) => this.children.insert(tx, { ...link, until: 'ended', stopsChild: propagateAbort }));
  }
}
