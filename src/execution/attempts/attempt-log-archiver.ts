import { text } from 'node:stream/consumers';
import { Injectable } from '@nestjs/common';
import type { Attempt } from '../../builds/lifecycle/attempt.entity';
import { BuildInputsService } from '../../builds/lifecycle/build-inputs.service';
import { BuildParametersService } from '../../builds/lifecycle/build-parameters.service';
import { BuildsRepository } from '../../builds/lifecycle/builds.repository';
import { LogPollRate } from '../../builds/logs/log-poll-rate';
import { LogReader } from '../../builds/logs/log-reader';
import { attemptHeading, LogWriter } from '../../builds/logs/log-writer';
import { maskInThread } from '../../builds/logs/mask-in-thread';
import { isIntervalOver } from '../../health/poll-pace';
import type { JenkinsClient } from '../../jenkins/client/jenkins-client';
import type { LogCursor } from '../../jenkins/client/log-calls';
import type { ExecutionRef } from '../../jenkins/syntax/job-name';
import { JobVersionsService } from '../../jobs/versions/job-versions.service';
import type { Term } from '../../platform/leadership/term';
import { BestEffort } from './best-effort';
import type { TrackedAttempt } from './reconciler-state';

const TAIL_BYTES = 8192;

/** Reads an attempt's log from its controller, and archives it with the secrets masked. */
@Injectable()
export class AttemptLogArchiver {
  constructor(
    private readonly logWriter: LogWriter,
    private readonly logReader: LogReader,
    private readonly pollRate: LogPollRate,
    private readonly builds: BuildsRepository,
    private readonly inputs: BuildInputsService,
    private readonly parameters: BuildParametersService,
    private readonly versions: JobVersionsService,
    private readonly bestEffort: BestEffort,
  ) {}

  /** Reads what is new, if that is due, in the background: a long log must hold up no decision. */
  follow(term: Term, client: JenkinsClient, state: TrackedAttempt, ref: ExecutionRef, ageMs: number): void {
    const { log } = state;
    const { buildId } = state.attempt;
    const at = performance.now();
    const intervalMs = this.pollRate.intervalMs(buildId);
    // Most of a very short build's log would be read twice.
    if (log.reading || ageMs < intervalMs / 2) return;
    // A log that is slow to read is read less often.
    if (!isIntervalOver(at - log.lastRead.at, Math.max(intervalMs, 4 * log.lastRead.tookMs))) return;
    const read = () => this.catchUp(term, client, state, ref);
    log.reading = this.bestEffort.run('reading a log', read, { buildId }).then(() => {
      log.reading = undefined;
      log.lastRead = { at, tookMs: performance.now() - at };
    });
  }

  /** Archives the rest of a finished execution's log. */
  async finish(term: Term, client: JenkinsClient, state: TrackedAttempt, ref: ExecutionRef): Promise<void> {
    await state.log.reading;
    await this.catchUp(term, client, state, ref);
  }

  /** The end of what is archived for this attempt. */
  async tail({ buildId, number }: Attempt): Promise<string> {
    const size = await this.logReader.size(buildId);
    const tail = await text(this.logReader.read(buildId, Math.max(0, size - TAIL_BYTES), size));
    return tail.slice(Math.max(0, tail.lastIndexOf(attemptHeading(number))));
  }

  private async catchUp(term: Term, client: JenkinsClient, state: TrackedAttempt, ref: ExecutionRef): Promise<void> {
    const { attempt } = state;
    const mask = async (bytes: Buffer, isWhole: boolean) =>
      maskInThread(await this.versions.tenantOf(attempt.jobId), bytes, await this.secretsOf(state), isWhole);
    const read = (cursor: LogCursor) => client.logs.read(ref, cursor);
    await this.logWriter.catchUp(term, attempt, mask, read);
  }

  /** Asked for each piece of the log: answers to an `input` add secrets, and a script may show that a value is no password. */
  private async secretsOf({ attempt, log }: TrackedAttempt): Promise<string[]> {
    const version = await this.versions.get(attempt.versionId);
    const { facts } = version;
    const inJob = (log.secretsInJob ??= await this.parameters.secretsInJob(version));
    const answers = facts.kind === 'pipeline' ? await this.inputs.secretsOf(attempt.buildId) : [];
    if (facts.openParameters || facts.parameters.length > 0)
      log.build ??= await this.builds.findOrFail(attempt.buildId);
    return [...inJob, ...answers, ...(log.build ? this.parameters.valuesToMask(log.build, version) : [])];
  }
}
