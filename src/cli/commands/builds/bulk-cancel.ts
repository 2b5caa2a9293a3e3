import type { CancelledDto } from '../../../intake/submission/submission.dto';
import { EXIT, Failure } from '../../../platform/commands/failure';
import type { ApiClient } from '../../client/api-client';
import type { Output } from '../../terminal/output';
import { counted } from '../../terminal/text';

export interface CancelOptions {
  status?: string[];
  all?: boolean;
  dryRun?: boolean;
}

/**
 * A request may cancel nothing and yet count a build that has just come in. This many in a row mean that it is stuck.
 */
const MAX_IDLE_ROUNDS = 3;

/** Cancels the builds that a filter finds. The scheduler works on them for a few seconds at each request. */
export async function cancelMany(api: ApiClient, output: Output, body: CancelOptions): Promise<void> {
  const { status, all, dryRun, ...filter } = body;
  if (!all && Object.keys(filter).length === 0)
    throw new Failure('Name a build, or a filter such as --job. If every build of the tenant is meant, add --all.');
  const builds = (amount: number) => counted(amount, status ? 'build' : 'waiting build');
  const ask = () => api.post<CancelledDto>('/builds/cancel', { body });
  if (dryRun) {
    const answer = await ask();
    return output.done(answer, `${builds(answer.remaining)} would be cancelled.`);
  }
  for (let total = 0, idleRounds = 0; ;) {
    const { cancelled, remaining } = await ask();
    total += cancelled;
    if (remaining === 0) return output.done({ cancelled: total, remaining }, `Cancelled ${builds(total)}.`);
    idleRounds = cancelled > 0 ? 0 : idleRounds + 1;
    if (idleRounds === MAX_IDLE_ROUNDS)
      throw new Failure(`Cancelled ${builds(total)}, but ${remaining} more could not be cancelled.`, EXIT.conflict);
    output.note(`Cancelled ${total} so far; ${remaining} to go.`);
  }
}
