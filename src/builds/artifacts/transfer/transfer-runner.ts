import { Injectable } from '@nestjs/common';
import { Problem } from '../../../gateway/http/problem';
import type { JenkinsClient } from '../../../jenkins/client/jenkins-client';
import { JenkinsError } from '../../../jenkins/jenkins-error';
import type { ExecutionRef } from '../../../jenkins/syntax/job-name';
import { Settings } from '../../../platform/config/settings';
import { Clock } from '../../../platform/database/clock';
import { isDatabaseUnavailable } from '../../../platform/database/database-errors';
import { Log } from '../../../platform/logging/log';
import type { TaskLease } from '../../../platform/tasks/task-lease';
import { durationText, oneLine } from '../../../platform/text/words';
import { DiscardPolicy } from '../discarding/discard-policy';
import type { ArtifactFile } from '../records/artifact-file.entity';
import type { ArtifactTransfer, TransferStatus } from '../records/artifact-transfer.entity';
import { ArtifactTransfersRepository } from '../records/artifact-transfers.repository';
import { type ExecutedAttempt, ExecutionAccess } from '../records/execution-access';
import { ArtifactStore } from '../store/artifact-store';
import { StoreFull, StoreUnavailable, WrongStore } from '../store/store-backend';
import { streamToStore } from './stream-to-store';
import { outcomeOf, overByteLimit, retryDelayMs } from './transfer-outcome';

/** HTTP statuses that are about a file's name, so that asking again is of no use. */
const BAD_NAME = [400, 414];
/**
 * Jenkins applies a job's discard rule as a build ends, a moment before we know of that end and can discard the
 * artifacts too. So artifacts that are gone are looked for this often before that counts as a failure.
 */
const TRIES_FOR_RULE = 4;
/**
 * While a transfer waits for space or for the right store, its pause grows only for this many tries: by default to
 * about a minute.
 */
const MAX_WAITING_TRIES = 7;

/** One run of one transfer. The runner keeps `transfer` in step with what it plans and recovers. */
interface Run {
  transfer: ArtifactTransfer;
  lease: TaskLease;
}

/** The execution that the files come from, as `ExecutionAccess` gives it. */
interface Source {
  attempt: ExecutedAttempt;
  client: JenkinsClient;
  ref: ExecutionRef;
  confirm: () => Promise<void>;
}

/** Where a run left its transfer: ended, or pending and due again later. */
interface RunResult {
  status: TransferStatus;
  retryInMs?: number;
}

/** Runs a transfer, a file at a time. Each step is stored, so any instance can go on from it. */
@Injectable()
export class TransferRunner {
  constructor(
    private readonly transfers: ArtifactTransfersRepository,
    private readonly executions: ExecutionAccess,
    private readonly store: ArtifactStore,
    private readonly discardPolicy: DiscardPolicy,
    private readonly settings: Settings,
    private readonly clock: Clock,
    private readonly log: Log,
  ) {}

  async run(run: Run): Promise<RunResult> {
    const attempt = await this.executions.attemptById(run.transfer.attemptId);
    if (!attempt) return this.end(run, 'Its build is no longer kept.');
    if (await this.discardIfDue(run)) return { status: 'discarded' };
    try {
      await this.transferFiles(run, attempt);
    } catch (error) {
      run.lease.throwIfLost();
      if (isDatabaseUnavailable(error)) throw error;
      return this.handleFailure(run, error);
    }
    return this.end(run);
  }

  private async discardIfDue({ transfer, lease }: Run): Promise<boolean> {
    const [due] = transfer.discardable ? await this.discardPolicy.due(transfer.jobId, transfer.attemptId) : [];
    return due !== undefined && lease.transaction((tx) => this.discardPolicy.markDiscarded(tx, due, ['pending']));
  }

  private async transferFiles(run: Run, attempt: ExecutedAttempt): Promise<void> {
    const { transfer, lease } = run;
    if (transfer.total !== null) {
      lease.throwIfLost();
      // A failure is ignored: partial files only take space, and the S3 keys may lack the right to list them.
      await this.store.removePartialWrites(attempt).catch(() => undefined);
      if (!transfer.planned) await this.compareWithStore(run, attempt);
      const files = await this.transfers.filesOf(attempt.id);
      const listed = transfer.planned || files.length >= Math.min(transfer.total, this.env.JSCHED_ARTIFACT_LIMIT_FILES);
      if (listed && !files.some(({ state }) => state === 'pending')) return;
    }
    // Spares the controller a download that would be cut off.
    if (transfer.blame === 'space') await this.store.checkFreeSpace();
    await this.executions.withExecution(attempt, async (client, ref, confirm) => {
      const source = { attempt, client, ref, confirm };
      if (!transfer.planned) await this.planFiles(run, source);
      const files = await this.transfers.filesOf(attempt.id);
      const used = files.reduce((sum, { state, size }) => sum + (state === 'copied' ? (size ?? 0) : 0), 0);
      let room = Math.max(0, this.env.JSCHED_ARTIFACT_LIMIT_BYTES - used);
      // A file that keeps failing goes last, so that it holds up no other.
      for (const file of files.filter(({ state }) => state === 'pending').sort((a, b) => a.tries - b.tries)) {
        try {
          const changes = await this.transferFile(run, source, file, room);
          await this.updateFile(run, file, changes);
          if (changes.state === 'copied') room -= changes.size ?? 0;
        } catch (error) {
          await this.updateFile(run, file, { tries: file.tries + 1 });
          throw error;
        }
      }
    });
  }

  /** At the start of a later round, every file that the store doesn't hold is pending again. */
  private async compareWithStore({ lease }: Run, attempt: ExecutedAttempt): Promise<void> {
    const stored: ArtifactFile[] = [];
    const missing: ArtifactFile[] = [];
    for (const file of await this.transfers.filesOf(attempt.id)) {
      const isHeld = file.link !== null || (file.sha256 && (await this.store.has(attempt, file.path, file.size ?? 0)));
      (isHeld ? stored : missing).push(file);
    }
    await lease.transaction(async (tx) => {
      await this.transfers.updateFiles(tx, stored, { state: 'copied', reason: null });
      await this.transfers.updateFiles(tx, missing, { state: 'pending', reason: null, tries: 0 });
    });
  }

  /** Gives each file that the controller lists a row, up to the limit on their number. */
  private async planFiles({ transfer, lease }: Run, { attempt, client, ref, confirm }: Source): Promise<void> {
    const listed = await client.artifacts.list({ ...ref, marker: attempt.marker });
    const files = [...new Map(listed.map((file) => [file.path, file])).values()];
    await confirm();
    // A job's discarder can drop the artifacts and keep the execution.
    if (files.length === 0 && (transfer.expected || transfer.total))
      throw new Problem(410, 'artifact_gone', 'The controller has discarded the artifacts.');
    const withinLimit = files.slice(0, this.env.JSCHED_ARTIFACT_LIMIT_FILES);
    const plan = { planned: true, total: files.length, discardable: transfer.discardable && files.length > 0 };
    await lease.transaction(async (tx) => {
      if (await this.transfers.updateIfCurrent(tx, transfer, plan))
        await this.transfers.addFiles(tx, transfer.attemptId, withinLimit);
    });
    Object.assign(transfer, plan);
  }

  /** Returns what became of the file. `room` is how many bytes the build's limit leaves for it. */
  private async transferFile(
    run: Run,
    source: Source,
    file: ArtifactFile,
    room: number,
  ): Promise<Partial<ArtifactFile>> {
    // Jenkins serves no symbolic link, and its row has all that there is to one.
    if (file.link !== null) return { state: 'copied' };
    const { attempt, client, ref, confirm } = source;
    const answer = await client.executions.download(ref, file.path).catch((error: unknown) => {
      if (error instanceof JenkinsError && BAD_NAME.includes(error.status)) return error;
      throw error;
    });
    if (answer instanceof JenkinsError)
      return { state: 'failed', reason: `"${attempt.controller}" refuses its name (${oneLine(answer.message)}).` };
    answer?.body.on('error', () => undefined);
    try {
      // Only now is it sure that this answer came from our execution.
      await confirm();
      if (!answer) return { state: 'failed', reason: `"${attempt.controller}" does not serve it.` };
      const result = await streamToStore(answer, {
        room,
        lease: run.lease,
        put: (body, length) => this.store.put(attempt, file.path, body, length),
        report: (received) => this.updateFile(run, file, { received }),
      });
      if (result.fits) return { state: 'copied', size: result.size, sha256: result.sha256 };
      return { state: 'skipped', size: result.size, reason: overByteLimit(this.env.JSCHED_ARTIFACT_LIMIT_BYTES) };
    } finally {
      answer?.body.destroy();
    }
  }

  private async updateFile(
    { transfer, lease }: Run,
    file: ArtifactFile,
    changes: Partial<ArtifactFile>,
  ): Promise<void> {
    // The time until the transfer is given up starts again with each file that arrives.
    const recovered = changes.state === 'copied' && transfer.tries > 0;
    const unfailed = { tries: 0, failingSince: null, blame: null, reason: null };
    await lease.transaction(async (tx) => {
      if (recovered) await this.transfers.updateIfCurrent(tx, transfer, unfailed);
      await this.transfers.updateFiles(tx, [file], { received: 0, ...changes });
    });
    if (recovered) Object.assign(transfer, unfailed);
  }

  private async handleFailure(run: Run, error: unknown): Promise<RunResult> {
    const { transfer } = run;
    const { buildId } = transfer;
    if (error instanceof StoreFull || error instanceof WrongStore) return this.waitForStore(run, error);
    if (error instanceof Problem && error.status === 410) {
      const mayBeRule = transfer.discardable && (await this.discardPolicy.ruleOf(transfer.jobId));
      if (!mayBeRule || transfer.tries >= TRIES_FOR_RULE) return this.end(run, error.message);
    }
    const expected = error instanceof Problem || error instanceof StoreUnavailable;
    if (!expected) this.log.error('copying artifacts failed', error, { buildId });
    const reason = expected
      ? oneLine(error.message, 1000)
      : "Something unforeseen went wrong; see the scheduler's log.";
    const failingSince = transfer.failingSince ?? this.clock.now();
    const failingMs = this.clock.msSince(failingSince);
    const leftMs = this.env.JSCHED_ARTIFACT_GIVE_UP_MS - failingMs;
    if (leftMs <= 0) return this.end(run, `It was given up after ${durationText(failingMs)}. ${reason}`);

    const tries = transfer.tries + 1;
    const retryInMs = Math.min(retryDelayMs(tries, this.env.JSCHED_ARTIFACT_RETRY_MS), leftMs);
    const blame = error instanceof StoreUnavailable ? 'store' : 'controller';
    if (reason !== transfer.reason) this.log.warn('artifacts are not copied yet', { buildId, cause: reason });
    return this.postpone(run, retryInMs, { tries, failingSince, blame, reason });
  }

  /** The time until the transfer is given up doesn't run meanwhile. */
  private waitForStore(run: Run, error: StoreFull | WrongStore): Promise<RunResult> {
    const tries = Math.min(run.transfer.tries + 1, MAX_WAITING_TRIES);
    const retryInMs = retryDelayMs(tries, this.env.JSCHED_ARTIFACT_RETRY_MS);
    const blame = error instanceof StoreFull ? 'space' : 'wrong_store';
    return this.postpone(run, retryInMs, { tries, blame, failingSince: null, reason: error.message });
  }

  private async postpone(
    { transfer, lease }: Run,
    retryInMs: number,
    why: Partial<ArtifactTransfer>,
  ): Promise<RunResult> {
    await lease.transaction((tx) =>
      this.transfers.updateIfCurrent(tx, transfer, { ...why, dueAt: this.clock.in(retryInMs) }),
    );
    return { status: 'pending', retryInMs };
  }

  /** With a `cause`, the files that are still pending are given up. */
  private async end({ transfer, lease }: Run, cause?: string): Promise<RunResult> {
    const files = await this.transfers.filesOf(transfer.attemptId);
    const pending = files.filter(({ state }) => state === 'pending');
    const outcome = cause ? { status: 'failed' as const, reason: cause } : outcomeOf(files, transfer.total ?? 0);
    await lease.transaction(async (tx) => {
      if (await this.transfers.updateIfCurrent(tx, transfer, { ...outcome, dueAt: null, finishedAt: this.clock.now() }))
        await this.transfers.updateFiles(tx, pending, { state: 'failed', received: 0, reason: cause });
    });
    this.log[outcome.reason ? 'warn' : 'info']('a copy of artifacts ended', { buildId: transfer.buildId, ...outcome });
    return outcome;
  }

  private get env() {
    return this.settings.env;
  }
}
