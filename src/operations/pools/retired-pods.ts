import { Injectable } from '@nestjs/common';
import type { ObservedPod } from './kubernetes/observed-pod';
import { PodsRepository } from './pods.repository';

/**
 * Sorts the pods that are in no pool. A retired one may be deleted. Any other pod with our label was created in a time that
 * a restore has forgotten, or by another installation with the same data, and may be running builds.
 */
@Injectable()
export class RetiredPods {
  /** The names of the pods that are neither in a pool nor retired, for the alert. Null until this instance has led and looked. */
  unknown: string[] | null = null;

  constructor(private readonly pods: PodsRepository) {}

  /** Takes all the pods that are in no pool, and returns the retired ones. */
  async among(pods: ObservedPod[]): Promise<ObservedPod[]> {
    const names = pods.map(({ name }) => name);
    const retired = await this.pods.retiredAmong(names);
    this.unknown = names.filter((name) => !retired.has(name));
    return pods.filter(({ name }) => retired.has(name));
  }
}
