import { Injectable } from '@nestjs/common';
import { z } from 'zod';
import { JobVersionsService } from '../../../jobs/versions/job-versions.service';
import { PerTerm } from '../../../platform/leadership/per-term';
import type { Term } from '../../../platform/leadership/term';
import type { Asker, FleetStep, Question, Reply } from '../fleet-step';
import { FleetSteps } from '../fleet-steps';
import { NamedJobs } from '../named-jobs';

const args = z.object({ names: z.array(z.string().max(1000)).max(1000) });
type Args = z.infer<typeof args>;

/** Tells Parameterized Trigger which jobs its names mean. It skips a disabled one, and has other rules for a Pipeline. */
@Injectable()
export class JobsStep implements FleetStep<Args> {
  readonly name = 'jobs';
  readonly args = args;
  /** By the question's id. */
  private readonly answers = new PerTerm(() => new Map<number, Reply>());

  constructor(
    steps: FleetSteps,
    private readonly namedJobs: NamedJobs,
    private readonly versions: JobVersionsService,
  ) {
    steps.register(this);
  }

  async begin(term: Term, question: Question, { names }: Args, asker: Asker): Promise<void> {
    const value = [];
    for (const name of names) {
      const job = await this.namedJobs.find(name, asker);
      const version = job && (await this.versions.get(job.versionId));
      value.push({ name, job: job?.name, disabled: job?.disabled, pipeline: version?.facts.kind === 'pipeline' });
    }
    this.answers.of(term).set(question.id, { state: 'found', value });
  }

  replies(term: Term, questions: Question[]): Promise<Map<number, Reply>> {
    const [answers, open] = [this.answers.of(term), new Set(questions.map(({ id }) => id))];
    for (const id of answers.keys()) if (!open.has(id)) answers.delete(id);
    return Promise.resolve(answers);
  }
}
