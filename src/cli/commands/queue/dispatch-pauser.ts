import { Injectable } from '@nestjs/common';
import type { PausePage } from '../../../intake/flow-control/pauses.api';
import { ApiClient } from '../../client/api-client';
import type { Flags } from '../../flags/flags';
import { Output } from '../../terminal/output';
import { firstFew, localTime } from '../../terminal/text';

export interface PauseOptions {
  reason?: string;
}
export const PAUSE_FLAGS: Flags = { '--reason <text>': 'why; waiting builds show it' };

function subjectOf({ tenant, job }: PausePage['items'][number]): string {
  if (job) return `job ${job}`;
  return tenant ? `tenant ${tenant}` : 'the fleet';
}

/** Pauses and resumes dispatch. `path` is that of the queue, a tenant or a job, and `subject` its name in a sentence. */
@Injectable()
export class DispatchPauser {
  constructor(
    private readonly api: ApiClient,
    private readonly output: Output,
  ) {}

  async pause(path: string, subject: string, { reason }: PauseOptions): Promise<void> {
    await this.api.post(`${path}/pause`, { body: { reason } });
    this.output.done(
      { paused: subject },
      `Dispatch is paused for ${subject}. Running builds go on, and new ones wait.`,
    );
  }

  /** Each pause is lifted alone, so another may still hold the same builds back. */
  async resume(path: string, subject: string): Promise<void> {
    await this.api.post(`${path}/resume`);
    this.output.done({ resumed: subject }, `Dispatch is resumed for ${subject}.`);
    const { items } = await this.pauses();
    if (items.length > 0) this.output.note(`Still paused: ${firstFew(items.map(subjectOf))}.`);
  }

  async list(): Promise<void> {
    this.output.list(await this.pauses(), 'pauses', {
      TENANT: ({ tenant }) => tenant ?? '(all)',
      JOB: ({ job }) => job ?? '(all)',
      SINCE: ({ pausedAt }) => localTime(pausedAt),
      BY: ({ pausedBy }) => pausedBy,
      REASON: ({ reason }) => reason,
    });
  }

  private pauses(): Promise<PausePage> {
    return this.api.get<PausePage>('/queue/pauses');
  }
}
