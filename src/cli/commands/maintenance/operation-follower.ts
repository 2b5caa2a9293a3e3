import { Injectable } from '@nestjs/common';
import type { OperationKind } from '../../../operations/maintenance/operation';
import type { OperationDto } from '../../../operations/maintenance/operations.dto';
import { EXIT, Failure } from '../../../platform/commands/failure';
import { ApiClient, route } from '../../client/api-client';
import { ApiError } from '../../client/api-error';
import { CONTROLLER_REQUEST_TIMEOUT_MS } from '../../client/connection';
import { count, type Flags } from '../../flags/flags';
import { pollingRounds, waitFlags, type WaitOptions } from '../../flags/wait-flags';
import { OPERATION_CODES } from '../../program';
import { OPERATION_EXIT } from '../../result-codes';
import { Output } from '../../terminal/output';
import { secondsText } from '../../terminal/text';
import { DEADLINE_FLAGS } from '../fleet/controller-drainer';
import { endedText, operationTitle, plannedText, progressOf, scopeText, stepText } from './operation-text';

export const OPERATION_WAIT_FLAGS = waitFlags('the operation');

export interface BeginOptions extends WaitOptions {
  /** False after `--no-wait`. */
  wait?: boolean;
}
export const BEGIN_FLAGS: Flags = { '--no-wait': 'begin it, and leave it to go on', ...OPERATION_WAIT_FLAGS };

export interface RolloutOptions extends BeginOptions {
  batch?: number;
  deadline?: number;
  allowGaps?: boolean;
  dryRun?: boolean;
}
export const ROLLOUT_FLAGS: Flags = {
  '--batch <count>': { about: 'how many controllers are out of service at a time (default: 1)', parse: count },
  ...DEADLINE_FLAGS,
  '--allow-gaps': 'take a controller out even if no other can stand in for it',
  '--dry-run': 'show the steps, and begin nothing',
  ...BEGIN_FLAGS,
};
export const rolloutOf = ({ batch, deadline, allowGaps, dryRun }: RolloutOptions) => ({
  batch,
  deadline,
  allowGaps,
  dryRun,
});

export const FOLLOW_NOTE = `It follows the operation, and exits with its result: ${OPERATION_CODES}.\nCtrl-C stops the following, not the operation.`;

/** Rewords an API error to name flags in place of request fields. Only the printed text depends on this. */
function explained(error: unknown): unknown {
  if (error instanceof ApiError)
    error.message = error.message
      .replace('say "allowGaps": true', 'add --allow-gaps')
      .replace(/^plugins\.\d+ is (\S+), which/, 'The plugin $1 is one that')
      .replace(/^(batch|deadline|labels|all) /, '--$1 ');
  else if (error instanceof Failure && error.exitCode === EXIT.unavailable)
    error.message += '\nIt may have begun all the same; look at "jsched operations list" before you try again.';
  return error;
}

/** Begins an operation and follows it to its exit code, however often the scheduler restarts. */
@Injectable()
export class OperationFollower {
  constructor(
    private readonly api: ApiClient,
    private readonly output: Output,
  ) {}

  async begin(kind: OperationKind, body: object, flags: BeginOptions): Promise<void> {
    if (flags.wait === false && flags.timeout !== undefined) throw new Failure('Give either --no-wait or --timeout.');
    // Repeating the POST could restart controllers twice. So a request that is safe to repeat waits out an outage
    // first.
    await this.api.get('/me', { retryFor: flags.retryFor });
    const operation = await this.api
      .post<OperationDto>(`/operations/${kind}`, { body, timeoutMs: CONTROLLER_REQUEST_TIMEOUT_MS })
      .catch((error: unknown) => {
        throw explained(error);
      });
    const { id } = operation;
    if (id === null) return this.output.result(operation, ...plannedText(operation));
    const begun = `${operationTitle(operation)} has begun: ${scopeText(operation)}.`;
    if (flags.wait === false)
      return this.output.done(operation, `${begun} To follow it: jsched operations watch ${id}`);
    this.output.note(begun);
    await this.watch(id, flags);
  }

  /** Waits for the operation's end, prints each controller's progress on stderr, and sets the exit code. */
  async watch(id: number | string, flags: WaitOptions): Promise<void> {
    const lastPrinted = new Map<string, string>();
    const interruptNote = `Operation ${id} goes on. To stop it: jsched operations cancel ${id}`;
    let operation: OperationDto | undefined;
    for await (const retryFor of pollingRounds(this.output, flags, interruptNote)) {
      const earlier = operation;
      operation = await this.api.get<OperationDto>(route`/operations/${id}`, { retryFor });
      for (const step of operation.steps.filter(({ phase, note }) => phase !== 'waiting' || note)) {
        if (lastPrinted.get(step.controller) !== stepText(step))
          this.output.note(`[${progressOf(operation)}] ${stepText(step)}`);
        lastPrinted.set(step.controller, stepText(step));
      }
      const { status, reason } = operation;
      if (status !== 'running' && status !== 'planned') {
        process.exitCode = OPERATION_EXIT[status];
        return this.output.result(operation, ...endedText(operation));
      }
      if (reason && !earlier?.reason) this.output.note(`${operationTitle(operation)} begins nothing more: ${reason}.`);
    }
    this.output.result(operation);
    throw new Failure(
      `Operation ${id} has not ended after ${secondsText(flags.timeout ?? 0)}, and goes on.`,
      EXIT.timedOut,
    );
  }
}
