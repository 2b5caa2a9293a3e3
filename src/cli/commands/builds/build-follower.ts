import { randomUUID } from 'node:crypto';
import { buffer } from 'node:stream/consumers';
import { Injectable } from '@nestjs/common';
import type { BuildDto } from '../../../builds/lifecycle/builds.dto';
import { isFinal } from '../../../builds/lifecycle/status';
import type { InputPage } from '../../../intake/input-steps/inputs.dto';
import { EXIT, Failure } from '../../../platform/commands/failure';
import { ApiClient, route } from '../../client/api-client';
import type { Flags } from '../../flags/flags';
import { startWaiting, waitFlags, type WaitOptions } from '../../flags/wait-flags';
import { RESULT_EXIT } from '../../result-codes';
import { Output } from '../../terminal/output';
import { elapsed, secondsText } from '../../terminal/text';
import { buildTitle } from './build-text';

export interface FollowOptions extends WaitOptions {
  follow?: boolean;
}
export const BUILD_WAIT_FLAGS = waitFlags('the build');

export interface SubmitOptions extends FollowOptions {
  wait?: boolean;
  idempotencyKey?: string;
}
export const SUBMIT_FLAGS: Flags = {
  '-f, --follow': 'stream the log, and exit with the result',
  '-w, --wait': 'exit with the result, without the log',
  ...BUILD_WAIT_FLAGS,
  '--idempotency-key <key>': 'the same key gives the same build, even from another run (default: a random one)',
};

/** The length of each long poll. The scheduler answers earlier when the build ends. */
const LONG_POLL_SECONDS = { following: 1, waiting: 5 };
/** A log that has been quiet for so many rounds may be at an `input` step. */
const QUIET_ROUNDS = 2;

function stateOf({ status, waiting, reason, attempts }: BuildDto): string {
  if (waiting) return `waits: ${waiting.message}${reason ? ` (${reason})` : ''}`;
  const controller = attempts.at(-1)?.controller;
  return status === 'queued' || !controller ? `is ${status}` : `is ${status} on ${controller}`;
}

function endOf({ status, reason, startedAt, finishedAt }: BuildDto): string {
  const took = elapsed(startedAt, finishedAt);
  return `ended as ${status}${took ? ` after ${took}` : ''}${reason ? `: ${reason}` : ''}`;
}

/** Submits a build and follows it to its exit code, however often the scheduler restarts. */
@Injectable()
export class BuildFollower {
  constructor(
    private readonly api: ApiClient,
    private readonly output: Output,
  ) {}

  async submit(path: string, body: object | undefined, flags: SubmitOptions): Promise<void> {
    const { retryFor, follow, wait, timeout } = flags;
    const idempotencyKey = flags.idempotencyKey || randomUUID();
    const build = await this.api.post<BuildDto>(path, { body, idempotencyKey, retryFor }).catch((error: unknown) => {
      if (error instanceof Failure && error.exitCode === EXIT.unavailable)
        error.message += `\nIn case the build was accepted after all, try again with --idempotency-key ${idempotencyKey}`;
      throw error;
    });
    if (follow || wait || timeout !== undefined) return this.watch(build.id, flags);
    this.output.done(build, `${buildTitle(build)} ${isFinal(build.status) ? endOf(build) : stateOf(build)}.`);
  }

  /** Waits for the build's end, prints its progress, and sets the exit code. */
  async watch(id: number | string, flags: FollowOptions): Promise<void> {
    const { follow, timeout = Infinity } = flags;
    const secondsLeft = startWaiting(this.output, flags, `Build ${id} goes on. To stop it: jsched builds cancel ${id}`);
    let [wait, offset, quietRounds, lastPrinted] = [0, 0, 0, ''];
    for (;;) {
      const retryFor = Math.min(flags.retryFor, secondsLeft());
      const build = await this.api.get<BuildDto>(route`/builds/${id}`, { query: { wait }, retryFor });
      const ended = isFinal(build.status);
      if (!ended && stateOf(build) !== lastPrinted)
        this.output.note(`${buildTitle(build)} ${(lastPrinted = stateOf(build))}.`);
      if (follow && build.attempts.length > 0) {
        // A log is complete before its build ends, so reading it after the status misses nothing.
        const size = await this.printLog(id, offset, retryFor);
        [offset, quietRounds] = [size, size > offset ? 0 : quietRounds + 1];
        if (quietRounds === QUIET_ROUNDS && build.status === 'running') await this.mentionInputs(build);
      }
      if (ended) return this.finish(build, follow);
      if (secondsLeft() === 0) {
        this.output.result(build);
        throw new Failure(
          `${buildTitle(build)} has not ended after ${secondsText(timeout)}, and goes on.`,
          EXIT.timedOut,
        );
      }
      wait = Math.min(secondsLeft(), follow ? LONG_POLL_SECONDS.following : LONG_POLL_SECONDS.waiting);
    }
  }

  /** The log from `start` on. It is buffered whole, so that a response that breaks off can be requested again. */
  readLog(id: number | string, start: number, retryFor?: number) {
    return this.api.exchange('GET', route`/builds/${id}/log`, { query: { start }, retryFor }, async (response) => ({
      bytes: await buffer(response),
      size: Number(response.headers['x-text-size']),
      more: response.headers['x-more-data'] === 'true',
    }));
  }

  private async printLog(id: number | string, start: number, retryFor: number): Promise<number> {
    const { bytes, size } = await this.readLog(id, start, retryFor);
    await this.output.bytes(bytes);
    return size;
  }

  private async mentionInputs(build: BuildDto): Promise<void> {
    // This is only a hint, so errors are ignored: the controller may be unavailable.
    const inputs = await this.api.get<InputPage>(route`/builds/${build.id}/inputs`).catch(() => null);
    for (const { id, message } of inputs?.items ?? [])
      this.output.note(`${buildTitle(build)} asks "${message}". To go on: jsched builds proceed ${build.id} ${id}`);
  }

  private finish(build: BuildDto, follow = false): void {
    const sentence = `${buildTitle(build)} ${endOf(build)}.`;
    // With --follow, stdout is the log and nothing else.
    if (follow && !this.output.json) this.output.note(sentence);
    else this.output.done(build, sentence);
    process.exitCode = RESULT_EXIT[build.status as keyof typeof RESULT_EXIT];
  }
}
