import { Injectable } from '@nestjs/common';
import type { AttemptWithArtifacts } from '../../builds/artifacts/artifacts.queries';
import { ArtifactStore } from '../../builds/artifacts/store/artifact-store';
import { TransferRequests } from '../../builds/artifacts/transfer/transfer-requests';
import { UnstoredArtifacts } from '../../builds/artifacts/unstored-artifacts';
import type { Controller } from '../../fleet/controllers/controller.entity';
import { ControllerRegistry } from '../../fleet/registration/controller-registry';
import { Problem } from '../../gateway/http/problem';
import { JobVersionsService } from '../../jobs/versions/job-versions.service';
import { counted, listed } from '../../platform/text/words';
import type { OperationSpec, StepProgress, StepUpdate } from './operation';

const onlyArtifactsText = (attempts: AttemptWithArtifacts[]) =>
  `holds the only artifacts of ${counted(attempts.length, 'build')} (${listed(attempts.map(({ buildId }) => buildId))})`;

/** Removes a controller from the fleet, unless artifacts would be lost with it. */
@Injectable()
export class ControllerRemover {
  constructor(
    private readonly controllerRegistry: ControllerRegistry,
    private readonly unstored: UnstoredArtifacts,
    private readonly transferRequests: TransferRequests,
    private readonly store: ArtifactStore,
    private readonly versions: JobVersionsService,
  ) {}

  async remove(controller: Controller, allowArtifactLoss: boolean): Promise<void> {
    const onlyHere = allowArtifactLoss ? [] : await this.unstored.onController(controller);
    if (onlyHere.length === 0) return this.controllerRegistry.remove(controller);
    const cure = this.canArchiveFrom(controller) ? ' POST /api/v1/operations/remove copies them first.' : '';
    throw new Problem(
      409,
      'would_lose_artifacts',
      `The controller "${controller.name}" ${onlyArtifactsText(onlyHere)}.${cure} To lose them, add ?allowArtifactLoss=true.`,
    );
  }

  /** Ends a removal's step, once the controller is drained. Artifacts that can be archived are sent to the store first. */
  async advance(
    controller: Controller,
    { allowArtifactLoss }: OperationSpec,
    { asked }: StepProgress,
  ): Promise<StepUpdate> {
    const onlyHere = await this.unstored.onController(controller);
    if (onlyHere.length > 0 && !asked && this.canArchiveFrom(controller)) {
      for (const attempt of onlyHere)
        if ((await this.versions.get(attempt.versionId)).policy.copyArtifacts)
          await this.transferRequests.reopen(attempt);
      return { progress: { asked: true } };
    }
    if (onlyHere.length > 0 && !allowArtifactLoss)
      return {
        phase: 'failed',
        note: `it ${onlyArtifactsText(onlyHere)}; to lose them, remove it with allowArtifactLoss (--allow-artifact-loss)`,
      };
    await this.controllerRegistry.remove(controller);
    return { phase: 'done' };
  }

  private canArchiveFrom({ state }: Controller): boolean {
    return this.store.configured && state !== 'down';
  }
}
