import { Problem } from '../../../gateway/http/problem';
import type { JenkinsClient } from '../../../jenkins/client/jenkins-client';
import { JenkinsError } from '../../../jenkins/jenkins-error';
import type { ExecutionRef } from '../../../jenkins/syntax/job-name';
import type { Clock } from '../../../platform/database/clock';
import type { Log } from '../../../platform/logging/log';
import type { Settings } from '../../../platform/config/settings';
import { isDatabaseUnavailable } from '../../../platform/database/database-errors';
import { NotLeader, type Term } from '../../../platform/leadership/term';
import { oneLine, durationText } from '../../../platform/text/words';
import type { ArtifactStore } from '../store/artifact-store';
import type { ArtifactTransfersRepository } from '../records/artifact-transfers.repository';
import { outcomeOf, overByteLimit, retryDelayMs } from './transfer-outcome';
import type { ArtifactTransfer, ArtifactFile } from '../records/artifact-transfer.entity';
import type { DiscardPolicy } from '../discarding/discard-policy';
import type { ExecutedAttempt, ExecutionAccess } from '../records/execution-access';
import { StoreUnavailable, StoreFull, WrongStore } from '../store/store-backend';
import { streamToStore } from './stream-to-store';

/** Answers that are about a file's name, so that asking again is of no use. */
const BAD_NAME = [400, 414];
/** Jenkins applies a job's rule as a build ends, a moment before we know of that end and can come to the same verdict. */
const TRIES_FOR_RULE = 4;
/** While it waits for the store, the pause stays that of this many tries: by default about a minute. */
const MOST_WAITING_TRIES = 7;

/** What copying works with, for one term. */
export interface CopyDuty {
  term: Term;
  /** Aborted when the term ends. */
  signal: AbortSignal;
  ledger: ArtifactTransfersRepository;
  discards: DiscardPolicy;
  store: ArtifactStore;
  executions: ExecutionAccess;
  settings: Settings;
  clock: Clock;
  log: Log;
}

/** Where a try left its copy: ended, or to be tried again after a pause. */
export type Settled = { status: ArtifactTransfer['status']; pauseMs?: number };

/** One try at one copy, a file at a time. Each step is stored, so any leader can go on from it. */
export class TransferRun {
  constructor(
    private readonly duty: CopyDuty,
    private readonly copy: ArtifactTransfer,
  ) {}

  async run(): Promise<Settled> {
    const { ledger, signal } = this.duty;
    const attempt = await ledger.attemptOf(this.copy);
    if (!attempt) return this.end('Its build is no longer kept.');
    if (await this.discardIfDue()) return { status: 'discarded' };
    try {
      await this.work(attempt);
    } catch (error) {
      if (signal.aborted) throw new NotLeader();
      if (error instanceof NotLeader || isDatabaseUnavailable(error)) throw error;
      return this.fail(error);
    }
    return this.end();
  }

  private async discardIfDue(): Promise<boolean> {
    const { term, discards } = this.duty;
    const { discardable, jobId, attemptId } = this.copy;
    const [due] = discardable ? await discards.due(jobId, attemptId) : [];
    return due !== undefined && term.transaction((tx) => discards.record(tx, due, ['pending']));
  }

  private async work(attempt: ExecutedAttempt): Promise<void> {
    const { ledger, store, executions } = this.duty;
    const { copy } = this;
    if (copy.total !== null) {
      // Leftovers only take room, and the keys may lack the right to list them.
      await store.removePartialWrites(attempt).catch(() => undefined);
      if (!copy.planned) await this.recount(attempt);
      const files = await ledger.filesOf(copy.attemptId);
      const listed = copy.planned || files.length >= Math.min(copy.total, this.env.JSCHED_ARTIFACT_LIMIT_FILES);
      if (listed && !files.some(({ state }) => state === 'pending')) return;
    }
    // Spares the controller a download that would be cut off.
    if (copy.blame === 'space') await store.checkFreeSpace();
    await executions.withExecution(attempt, async (client, ref, confirm) => {
      if (!copy.planned) await this.plan(client, ref, confirm);
      const files = await ledger.filesOf(copy.attemptId);
      const used = files.reduce((sum, { state, size }) => sum + (state === 'copied' ? (size ?? 0) : 0), 0);
      let room = Math.max(0, this.env.JSCHED_ARTIFACT_LIMIT_BYTES - used);
      // A file that keeps failing goes last, so that it holds up no other.
      for (const file of files.filter(({ state }) => state === 'pending').sort((a, b) => a.tries - b.tries)) {
        try {
          const fate = await this.fetch(attempt, file, room, () => client.executions.download(ref, file.path), confirm);
          await this.record(file, fate);
          if (fate.state === 'copied') room -= fate.size ?? 0;
        } catch (error) {
          await this.record(file, { tries: file.tries + 1 });
          throw error;
        }
      }
    });
  }

  /** At the start of a later round, all that the store doesn't hold is pending again. */
  private async recount(attempt: ExecutedAttempt): Promise<void> {
    const { term, ledger, store } = this.duty;
    const held: ArtifactFile[] = [];
    const lacking: ArtifactFile[] = [];
    for (const file of await ledger.filesOf(attempt.id))
      (file.sha256 && (await store.has(attempt, file.path, file.size ?? 0)) ? held : lacking).push(file);
    await term.transaction(async (tx) => {
      await ledger.changeFiles(tx, held, { state: 'copied', reason: null });
      await ledger.changeFiles(tx, lacking, { state: 'pending', reason: null, tries: 0 });
    });
  }

  private async plan(client: JenkinsClient, ref: ExecutionRef, confirm: () => Promise<void>): Promise<void> {
    const { term, ledger } = this.duty;
    const paths = [...new Set((await client.executions.artifacts(ref)).map(({ path }) => path))];
    await confirm();
    // A job's discarder can drop the artifacts and keep the execution.
    if (paths.length === 0 && (this.copy.expected || this.copy.total))
      throw new Problem(410, 'artifact_gone', 'The controller has discarded the artifacts.');
    const within = paths.slice(0, this.env.JSCHED_ARTIFACT_LIMIT_FILES);
    const plan = {
      planned: true,
      total: paths.length,
      discardable: Boolean(this.copy.discardable) && paths.length > 0,
    };
    await term.transaction(async (tx) => {
      if (await ledger.changeIfCurrent(tx, this.copy, plan)) await ledger.addFiles(tx, this.copy.attemptId, within);
    });
    Object.assign(this.copy, plan);
  }

  private async fetch(
    attempt: ExecutedAttempt,
    file: ArtifactFile,
    room: number,
    download: () => ReturnType<JenkinsClient['executions']['download']>,
    confirm: () => Promise<void>,
  ): Promise<Partial<ArtifactFile>> {
    const { store, signal } = this.duty;
    const answer = await download().catch((error: unknown) => {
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
        signal,
        put: (body, length) => store.put(attempt, file.path, body, length),
        report: (received) => this.record(file, { received }),
      });
      if (result.fits) return { state: 'copied', size: result.size, sha256: result.sha256 };
      return { state: 'skipped', size: result.size, reason: overByteLimit(this.env.JSCHED_ARTIFACT_LIMIT_BYTES) };
    } finally {
      answer?.body.destroy();
    }
  }

  private async record(file: ArtifactFile, changes: Partial<ArtifactFile>): Promise<void> {
    const { term, ledger } = this.duty;
    // The time until it is given up starts again with each file that arrives.
    const recovered = changes.state === 'copied' && this.copy.tries > 0;
    const fresh = { tries: 0, failingSince: null, blame: null, reason: null };
    await term.transaction(async (tx) => {
      if (recovered) await ledger.changeIfCurrent(tx, this.copy, fresh);
      await ledger.changeFiles(tx, [file], { received: 0, ...changes });
    });
    if (recovered) Object.assign(this.copy, fresh);
  }

  private async fail(error: unknown): Promise<Settled> {
    const { term, ledger, clock, log } = this.duty;
    const { buildId } = this.copy;
    if (error instanceof StoreFull || error instanceof WrongStore) return this.wait(error);
    if (error instanceof Problem && error.status === 410) {
      const mayBeRule = this.copy.discardable && (await this.duty.discards.ruleOf(this.copy.jobId));
      if (!mayBeRule || this.copy.tries >= TRIES_FOR_RULE) return this.end(error.message);
    }
    const expected = error instanceof Problem || error instanceof StoreUnavailable;
    if (!expected) log.error('copying artifacts failed', error, { buildId });
    const reason = expected
      ? oneLine(error.message, 1000)
      : "Something unforeseen went wrong; see the scheduler's log.";
    const failingSince = this.copy.failingSince ?? clock.now();
    const leftMs = this.env.JSCHED_ARTIFACT_GIVE_UP_MS - clock.msSince(failingSince);
    if (leftMs <= 0) return this.end(`It was given up after ${durationText(clock.msSince(failingSince))}. ${reason}`);

    const tries = this.copy.tries + 1;
    const pauseMs = Math.min(retryDelayMs(tries, this.env.JSCHED_ARTIFACT_RETRY_MS), leftMs);
    const blame = error instanceof StoreUnavailable ? 'store' : 'controller';
    if (reason !== this.copy.reason) log.warn('artifacts are not copied yet', { buildId, cause: reason });
    await term.transaction((tx) =>
      ledger.changeIfCurrent(tx, this.copy, { tries, failingSince, blame, reason, dueAt: clock.in(pauseMs) }),
    );
    return { status: 'pending', pauseMs };
  }

  /** The time until the copy is given up doesn't run meanwhile. */
  private async wait(error: StoreFull | WrongStore): Promise<Settled> {
    const { term, ledger, clock } = this.duty;
    const tries = Math.min(this.copy.tries + 1, MOST_WAITING_TRIES);
    const pauseMs = retryDelayMs(tries, this.env.JSCHED_ARTIFACT_RETRY_MS);
    const blame = error instanceof StoreFull ? 'space' : 'wrong_store';
    const waiting = { tries, blame, failingSince: null, reason: error.message, dueAt: clock.in(pauseMs) } as const;
    await term.transaction((tx) => ledger.changeIfCurrent(tx, this.copy, waiting));
    return { status: 'pending', pauseMs };
  }

  /** With a `cause`, what is still pending is given up. */
  private async end(cause?: string): Promise<Settled> {
    const { term, ledger, clock, log } = this.duty;
    const files = await ledger.filesOf(this.copy.attemptId);
    const pending = files.filter(({ state }) => state === 'pending');
    const outcome = cause ? { status: 'failed' as const, reason: cause } : outcomeOf(files, this.copy.total ?? 0);
    await term.transaction(async (tx) => {
      if (await ledger.changeIfCurrent(tx, this.copy, { ...outcome, dueAt: null, finishedAt: clock.now() }))
        await ledger.changeFiles(tx, pending, { state: 'failed', received: 0, reason: cause });
    });
    log[outcome.reason ? 'warn' : 'info']('a copy of artifacts ended', { buildId: this.copy.buildId, ...outcome });
    return outcome;
  }

  private get env() {
    return this.duty.settings.env;
  }
}
