import { Injectable } from '@nestjs/common';
import { z } from 'zod';
import { FleetHistory } from '../../../execution/history/fleet-history';
import type { JenkinsClient } from '../../../jenkins/client/jenkins-client';
import { runPart } from '../../../jenkins/client/run-details';
import { JobsRepository } from '../../../jobs/jobs.repository';
import { PerTerm } from '../../../platform/leadership/per-term';
import type { Term } from '../../../platform/leadership/term';
import { type Asker, type FleetStep, type Question, type Reply, StepFailure } from '../fleet-step';
import { FleetSteps } from '../fleet-steps';

const args = z.object({ job: z.string().max(1000), number: z.int32().min(1), what: runPart.or(z.literal('earlier')) });
type Args = z.infer<typeof args>;

const CURE = 'Let the script catch this error, or do without that';

/** A script is about to read what its controller lacks: the builds before some build, or a part of that build. */
@Injectable()
export class HistoryStep implements FleetStep<Args> {
  readonly name = 'history';
  readonly args = args;
  /** By the question's id. */
  private readonly answers = new PerTerm(() => new Map<number, Reply>());

  constructor(
    steps: FleetSteps,
    private readonly jobs: JobsRepository,
    private readonly history: FleetHistory,
  ) {
    steps.register(this);
  }

  async begin(term: Term, question: Question, { job: name, number, what }: Args, { build }: Asker): Promise<void> {
    // The asker's own job may have been deleted, and another may have its name.
    const jobId = name === build.job ? build.jobId : (await this.jobs.findByName(build.tenant, name))?.id;
    const before = async (client: JenkinsClient) => {
      if (!jobId) return;
      if (what === 'earlier') return this.history.showBefore(client, jobId, number);
      const why = await this.history.showWhole(client, jobId, number, what);
      if (why)
        throw new StepFailure(`Jenkins Scheduler can't show the ${what} of ${name} #${number}, as ${why}. ${CURE}`);
    };
    this.answers.of(term).set(question.id, { state: 'shown', before });
  }

  replies(term: Term, questions: Question[]): Promise<Map<number, Reply>> {
    const [answers, open] = [this.answers.of(term), new Set(questions.map(({ id }) => id))];
    for (const id of answers.keys()) if (!open.has(id)) answers.delete(id);
    return Promise.resolve(answers);
  }
}
