import { Injectable } from '@nestjs/common';
import { retryDelayMs } from '../../../builds/artifacts/transfer/transfer-outcome';
import { Problem } from '../../../gateway/http/problem';
import type { JenkinsClient } from '../../../jenkins/client/jenkins-client';
import { JenkinsError } from '../../../jenkins/jenkins-error';
import type { Job } from '../../../jobs/job.entity';
import { Settings } from '../../../platform/config/settings';
import type { Transaction } from '../../../platform/database/transaction';
import { Leadership } from '../../../platform/leadership/leadership';
import { PerTerm } from '../../../platform/leadership/per-term';
import type { Term } from '../../../platform/leadership/term';
import { Log, messageOf } from '../../../platform/logging/log';
import { oneLine } from '../../../platform/text/words';
import { type Asker, type FleetStep, type Question, type Reply, StepFailure } from '../fleet-step';
import { FleetSteps } from '../fleet-steps';
import { type CopyArgs, copyArgs } from './copy-args';
import { CopyPlanner, type Files, type Source, variableSuffix } from './copy-planner';
import { chosenAttemptIn, chosenState, failed, lastReply, noBuildReply } from './copy-replies';
import { FileSender, WorkspaceAway } from './file-sender';
import { SourceFiles } from './source-files';

/** With the default pauses, a step waits two minutes for what is out of reach. */
const MAX_TRIES = 8;

/** How far this term has got with one step. */
interface Copy {
  args: CopyArgs;
  asker: Asker;
  job: Job;
  isPlanning: boolean;
  /** Null if no build fits. */
  source?: Source | null;
  files?: Files;
  failure?: string;
  tries: number;
  /** Why the last try failed, until the next one is due. */
  setback?: string;
}

/**
 * The step `copyArtifacts`. It chooses a build and tells the step, then sends the files, and then lets the step go on.
 * Nothing is stored: a new leader finds the choice in what the step was told, and sends the files again.
 */
@Injectable()
export class CopyArtifactsStep implements FleetStep<CopyArgs> {
  readonly name = 'copyArtifacts';
  readonly args = copyArgs;
  /** By the question's id. */
  private readonly copies = new PerTerm(() => new Map<number, Copy>());

  constructor(
    private readonly steps: FleetSteps,
    private readonly leadership: Leadership,
    private readonly planner: CopyPlanner,
    private readonly sourceFiles: SourceFiles,
    private readonly settings: Settings,
    private readonly log: Log,
  ) {
    steps.register(this);
  }

  async begin(term: Term, { id }: Question, args: CopyArgs, asker: Asker): Promise<void> {
    const job = await this.planner.jobOf(args, asker);
    this.copies.of(term).set(id, { args, asker, job, isPlanning: false, tries: 0 });
  }

  replies(term: Term, questions: Question[]): Promise<Map<number, Reply>> {
    const replies = new Map<number, Reply>();
    for (const question of questions) {
      const copy = this.copies.of(term).get(question.id);
      const reply = copy && question.heard && this.replyTo(question, copy);
      if (reply) replies.set(question.id, reply);
    }
    return Promise.resolve(replies);
  }

  end(_tx: Transaction, { id }: Question): Promise<void> {
    const term = this.leadership.currentTerm;
    if (term) this.copies.of(term).delete(id);
    return Promise.resolve();
  }

  private replyTo(question: Question, copy: Copy): Reply | undefined {
    const { args, asker, source, files } = copy;
    const { told } = question;
    if (told === 'done' || told === 'failed') return undefined;
    if (copy.failure) return failed(copy.failure);
    if (copy.setback) {
      const message = `copyArtifacts waits to copy from ${copy.job.name}: ${copy.setback}`;
      return { state: told ?? 'waiting', log: message, waiting: { reason: 'artifacts', message } };
    }
    if (source === null) return noBuildReply(args);
    // A former leader's choice may have arrived after this one made its own.
    const isOutdated = source && (chosenAttemptIn(told) ?? source.attempt.id) !== source.attempt.id;
    if (!source || files === undefined || isOutdated) return void this.plan(copy, told);
    if (told !== chosenState(source)) {
      const suffix = variableSuffix(args.projectName, source.job.name, asker.build.job);
      return { state: chosenState(source), value: { number: source.number, suffix } };
    }
    const before = files ? (client: JenkinsClient) => this.send(client, question, copy, source, files) : undefined;
    return { ...lastReply(args, source, files), before };
  }

  /** It may ask controllers, so no other question waits for it. */
  private async plan(copy: Copy, told: string | null): Promise<void> {
    if (copy.isPlanning) return;
    Object.assign(copy, { isPlanning: true, files: undefined });
    try {
      const chosen = chosenAttemptIn(told) ?? copy.source?.attempt.id;
      copy.source = await this.planner.sourceOf(copy.job, copy.args, copy.asker, chosen);
      if (copy.source) copy.files = await this.planner.filesOf(copy.source, copy.args);
    } catch (error) {
      this.noteFailure(copy, error);
    }
    copy.isPlanning = false;
    this.steps.wake();
  }

  private async send(
    client: JenkinsClient,
    { key, executionNumber }: Question,
    copy: Copy,
    { job, number, attempt }: Source,
    { files }: NonNullable<Files>,
  ): Promise<void> {
    const run = { job: copy.asker.attempt.job, number: executionNumber, marker: copy.asker.attempt.marker };
    const step = { ...run, id: key, from: { job: job.name, number } };
    try {
      await new FileSender(this.sourceFiles, attempt, client, step).send(files);
    } catch (error) {
      this.noteFailure(copy, error);
      this.steps.wake();
      // This keeps the reply back, and counts as no fault of the scheduler's.
      throw new JenkinsError('unanswered', 'the files have not all arrived');
    }
  }

  private noteFailure(copy: Copy, error: unknown): void {
    if (error instanceof StepFailure) return void (copy.failure = error.message);
    const isKnown = [Problem, JenkinsError, WorkspaceAway].some((kind) => error instanceof kind);
    if (!isKnown)
      this.log.warn('copying artifacts to a build failed', { buildId: copy.asker.build.id, problem: messageOf(error) });
    const why =
      error instanceof JenkinsError ? `This controller did not take them: ${error.message}.` : messageOf(error);
    const isForGood = error instanceof Problem && error.status !== 503;
    // Jenkins itself limits how long a step waits for its agent.
    if (!(error instanceof WorkspaceAway)) copy.tries++;
    if (isForGood || copy.tries >= MAX_TRIES) {
      const cure = isForGood
        ? `Build ${copy.job.name} again, or choose another build.`
        : 'Run this build again once that is mended.';
      copy.failure = `Failed to copy artifacts from ${copy.job.name}${copy.source ? ` #${copy.source.number}` : ''}. ${oneLine(why, 1000)} ${cure}`;
      return;
    }
    copy.setback = oneLine(why, 1000);
    const retry = () => {
      copy.setback = undefined;
      this.steps.wake();
    };
    setTimeout(retry, retryDelayMs(Math.max(1, copy.tries), this.settings.env.JSCHED_ARTIFACT_RETRY_MS)).unref();
  }
}
