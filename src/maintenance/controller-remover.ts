import { Injectable } from '@nestjs/common';
import { ArtifactStore } from '../archive/artifact-store';
import { CopyRequests } from '../archive/copy-requests';
import { type Traced, UnstoredArtifacts } from '../archive/unstored-artifacts';
import type { Controller } from '../fleet/controller.entity';
import { Registry } from '../fleet/registry';
import { Problem } from '../gateway/http/problem';
import { JobVersions } from '../jobs/job-versions';
import { counted, listed } from '../platform/text/words';
import type { Advance, Progress, Task } from './operation';

const holdingText = (attempts: Traced[]) =>
  `holds the only artifacts of ${counted(attempts.length, 'build')} (${listed(attempts.map(({ buildId }) => buildId))})`;

/** Removes a controller from the fleet, unless artifacts would be lost with it. */
@Injectable()
export class ControllerRemover {
  constructor(
    private readonly registry: Registry,
    private readonly unstored: UnstoredArtifacts,
    private readonly requests: CopyRequests,
    private readonly store: ArtifactStore,
    private readonly versions: JobVersions,
  ) {}

  async remove(controller: Controller, allowArtifactLoss: boolean): Promise<void> {
    const held = allowArtifactLoss ? [] : await this.unstored.on(controller);
    if (held.length === 0) return this.registry.remove(controller);
    const cure = this.mayCopyFrom(controller) ? ' POST /api/v1/operations/remove copies them first.' : '';
    throw new Problem(
      409,
      'would_lose_artifacts',
      `The controller "${controller.name}" ${holdingText(held)}.${cure} To lose them, add ?allowArtifactLoss=true.`,
    );
  }

  /** The last step of an operation, on a controller that is drained. What can be copied is copied first. */
  async advance(controller: Controller, { allowArtifactLoss }: Task, { asked }: Progress): Promise<Advance> {
    const held = await this.unstored.on(controller);
    if (held.length > 0 && !asked && this.mayCopyFrom(controller)) {
      for (const attempt of held)
        if ((await this.versions.get(attempt.versionId)).policy.copyArtifacts) await this.requests.reopen(attempt);
      return { progress: { asked: true } };
    }
    if (held.length > 0 && !allowArtifactLoss)
      return {
        phase: 'failed',
        note: `it ${holdingText(held)}; to lose them, remove it with allowArtifactLoss (--allow-artifact-loss)`,
      };
    await this.registry.remove(controller);
    return { phase: 'done' };
  }

  private mayCopyFrom({ state }: Controller): boolean {
    return this.store.configured && state !== 'down';
  }
}
