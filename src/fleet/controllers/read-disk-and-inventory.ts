import type { JenkinsClient } from '../../jenkins/client/jenkins-client';
import { JenkinsError } from '../../jenkins/jenkins-error';
import type { Controller } from './controller.entity';

export type DiskAndInventory = Pick<Controller, 'disk' | 'inventory'>;

/**
 * Reads a controller's free space, credentials and tools through its script console. If Jenkins or a proxy closes that to
 * us, there is only the free space that Jenkins itself measures every hour.
 */
export async function readDiskAndInventory(
  client: JenkinsClient,
  now: Date,
  timeoutMs?: number,
): Promise<DiskAndInventory> {
  const at = now.toISOString();
  try {
    const { disk, ...inventory } = await client.scripts.readInventory(timeoutMs);
    return { disk: { ...disk, at }, inventory };
  } catch (error) {
    if (!(error instanceof JenkinsError && ['garbled', 'status'].includes(error.kind))) throw error;
    const space = await client.controller.diskSpace();
    return { disk: space && { ...space, at }, inventory: null };
  }
}
