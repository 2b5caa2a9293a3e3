import { Injectable } from '@nestjs/common';
import type { ControllerDto } from '../../../fleet/controllers/controllers.dto';
import type { CopyPage, ReleasedDto } from '../../../interop/import/import.dto';
import type { OperationDto } from '../../../operations/maintenance/operations.dto';
import { EXIT, Failure } from '../../../platform/commands/failure';
import { ApiClient, route } from '../../client/api-client';
import { ApiError } from '../../client/api-error';
import { CONTROLLER_REQUEST_TIMEOUT_MS } from '../../client/connection';
import type { Flags } from '../../flags/flags';
import { pollingRounds, waitFlags, type WaitOptions } from '../../flags/wait-flags';
import { EXIT_PARTLY_DONE } from '../../result-codes';
import { Output } from '../../terminal/output';
import { tableText } from '../../terminal/table';
import { counted } from '../../terminal/text';
import { ControllerDrainer } from '../fleet/controller-drainer';

export interface ReleaseFlags extends WaitOptions {
  enable?: boolean;
  dryRun?: boolean;
}
export const RELEASE_FLAGS: Flags = {
  '--enable': 'let the jobs whose triggers are on here run by their own there, and switch ours off',
  '--dry-run': 'list the jobs, and change nothing',
  ...waitFlags('the drain'),
};

const HOOK_NOTE =
  'Its hook would enrol it again. Delete init.groovy.d/jsched.groovy, secrets/jsched-hook.properties and the user that the hook made, and restart it.';
const HOW_TO_RESUME = 'It stays drained. Run the same command to go on.';

type ReleaseResult = Omit<ReleasedDto, 'outcome'> & { outcome: ReleasedDto['outcome'] | 'failed' };

/**
 * Does the work of `jsched controllers release`: takes a controller out of the fleet, and leaves it with plain jobs.
 */
@Injectable()
export class ControllerReleaser {
  constructor(
    private readonly api: ApiClient,
    private readonly output: Output,
    private readonly controllerDrainer: ControllerDrainer,
  ) {}

  async release(given: string, flags: ReleaseFlags): Promise<void> {
    const controller = await this.api.get<ControllerDto>(route`/controllers/${given}`);
    const { name } = controller;
    const copies = () =>
      this.api.get<CopyPage>(route`/controllers/${name}/copies`, { timeoutMs: CONTROLLER_REQUEST_TIMEOUT_MS });
    const { items: planned } = await copies();
    if (flags.dryRun) {
      const table = tableText(planned, { JOB: (it) => it.name, ADOPTED: (it) => it.adopted });
      const sentence = `${name} would leave the fleet, with ${counted(planned.length, 'job')} made plain.`;
      return this.output.result({ items: planned }, planned.length > 0 && table, sentence);
    }

    await this.controllerDrainer.drainAndWait(controller, 'it is being released', flags);
    const { withProgress } = await import('./progress-bar.js');
    const items = await withProgress('Releasing', (await copies()).items, (copy) =>
      this.releaseCopy(name, copy.name, flags),
    );
    const failed = items.filter(({ outcome }) => outcome === 'failed').length;
    if (failed === 0) await this.remove(name, flags);
    else process.exitCode = EXIT_PARTLY_DONE;
    this.output.result(
      { items, removed: failed === 0 },
      items.length > 0 && tableText(items, { JOB: (it) => it.name, NOW: (it) => it.outcome, NOTE: (it) => it.warning }),
      failed > 0
        ? `${name} still has ${counted(failed, 'job')} of ours. ${HOW_TO_RESUME}`
        : `${name} has left the fleet.`,
    );
    if (failed === 0 && controller.hook) this.output.note(HOOK_NOTE);
  }

  private releaseCopy(controller: string, job: string, { enable, retryFor }: ReleaseFlags): Promise<ReleaseResult> {
    const call = { body: { job, enable }, retryFor, timeoutMs: CONTROLLER_REQUEST_TIMEOUT_MS };
    return this.api.post<ReleaseResult>(route`/controllers/${controller}/release`, call).catch((error: unknown) => {
      if (!(error instanceof ApiError && error.exitCode === EXIT.conflict)) throw error;
      return { name: job, outcome: 'failed', warning: error.message };
    });
  }

  /** Removes the controller by an operation, which first lets its artifacts be transferred. */
  private async remove(name: string, flags: WaitOptions): Promise<void> {
    // Artifacts that no store takes stay on the controller, with the plain jobs.
    const body = { controllers: [name], allowGaps: true, allowArtifactLoss: true };
    const { id } = await this.api.post<OperationDto>('/operations/remove', {
      body,
      timeoutMs: CONTROLLER_REQUEST_TIMEOUT_MS,
    });
    const watch = `Its jobs are plain, and operation ${id} removes it. To follow that: jsched operations watch ${id}`;
    for await (const retryFor of pollingRounds(this.output, flags, watch)) {
      const { status } = await this.api.get<OperationDto>(`/operations/${id}`, { retryFor });
      if (status === 'succeeded') return;
      if (status !== 'running')
        throw new Failure(`Operation ${id}, which was to remove it, has ${status}. ${HOW_TO_RESUME}`, EXIT.conflict);
    }
    throw new Failure(watch, EXIT.timedOut);
  }
}
