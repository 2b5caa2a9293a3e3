import type { JenkinsClient } from '../jenkins/jenkins-client';
import { JenkinsError } from '../jenkins/jenkins-error';
import type { Controller } from './controller.entity';

export type Survey = Pick<Controller, 'disk' | 'inventory'>;

/** Where the script console is closed to us, there is only Jenkins' own hourly look at its disk. */
export async function survey(client: JenkinsClient, now: Date, timeoutMs?: number): Promise<Survey> {
  const at = now.toISOString();
  try {
    const { disk, ...inventory } = await client.scripts.survey(timeoutMs);
    return { disk: { ...disk, at }, inventory };
  } catch (error) {
    if (!(error instanceof JenkinsError && (error.kind === 'garbled' || [403, 404].includes(error.status))))
      throw error;
    const space = await client.controller.space();
    return { disk: space && { ...space, at }, inventory: null };
  }
}
