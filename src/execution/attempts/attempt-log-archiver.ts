import { text } from 'node:stream/consumers';
import { attemptHeading } from '../../builds/logs/log-writer';
import { maskInThread } from '../../builds/logs/mask-in-thread';
import type { ParameterColumns } from '../../builds/lifecycle/build-parameters.service';
import type { Attempt } from '../../builds/lifecycle/attempt.entity';
import { JenkinsClient } from '../../jenkins/client/jenkins-client';
import type { ExecutionRef } from '../../jenkins/syntax/job-name';
import type { LogCursor } from '../../jenkins/client/log-calls';
import type { Duty } from './duty';
import { tryTo } from './best-effort';

const TAIL_BYTES = 8192;

/** Archives one attempt's log. */
export class AttemptLogArchiver {
  private last = { at: -Infinity, tookMs: 0 };
  private following?: Promise<void>;
  private secretsInJob?: string[];
  private build?: ParameterColumns;

  constructor(
    private readonly duty: Duty,
    private readonly attempt: Attempt,
  ) {}

  /** Reads on in the background, as a long log must hold up no decision. */
  follow(client: JenkinsClient, ref: ExecutionRef, ageMs: number): void {
    const { buildId } = this.attempt;
    const at = performance.now();
    const intervalMs = this.duty.logPace.intervalMs(buildId);
    // Most of a very short build's log would be read twice. A log that is slow to read is read less often.
    if (this.following || ageMs < intervalMs / 2 || at - this.last.at < Math.max(intervalMs, 4 * this.last.tookMs))
      return;
    this.following = tryTo(this.duty, 'reading a log', () => this.catchUp(client, ref, false), { buildId }).then(() => {
      this.following = undefined;
      this.last = { at, tookMs: performance.now() - at };
    });
  }

  async finish(client: JenkinsClient, ref: ExecutionRef): Promise<void> {
    await this.following;
    await this.catchUp(client, ref, true);
  }

  /** The end of what is archived for this attempt. */
  async tail(): Promise<string> {
    const { logReader } = this.duty;
    const { buildId, number } = this.attempt;
    const size = await logReader.size(buildId);
    const tail = await text(logReader.read(buildId, Math.max(0, size - TAIL_BYTES), size));
    return tail.slice(Math.max(0, tail.lastIndexOf(attemptHeading(number))));
  }

  private async catchUp(client: JenkinsClient, ref: ExecutionRef, finished: boolean): Promise<void> {
    const { term, logWriter, versions } = this.duty;
    const hide = async (bytes: Buffer, isWhole: boolean) =>
      maskInThread(await versions.tenantOf(this.attempt.jobId), bytes, await this.secrets(), isWhole);
    const read = (cursor: LogCursor) => client.logs.read(ref, cursor, finished);
    await logWriter.catchUp(term, this.attempt, hide, read);
  }

  /** Asked for each piece, as a Pipeline's answers add to them, and its script may show that a value is no password. */
  private async secrets(): Promise<string[]> {
    const { builds, parameters, versions } = this.duty;
    const version = await versions.get(this.attempt.versionId);
    const { facts } = version;
    const inJob = (this.secretsInJob ??= await parameters.secretsInJob(version));
    const answers = facts.kind === 'pipeline' ? await builds.inputSecretsOf(this.attempt) : [];
    if (facts.openParameters || facts.parameters.length > 0)
      this.build ??= await builds.findOrFail(this.attempt.buildId);
    return [...inJob, ...answers, ...(this.build ? parameters.valuesToMask(this.build, version) : [])];
  }
}
