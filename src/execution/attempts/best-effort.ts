import { LogClosed } from '../../builds/logs/log-writer';
import { JenkinsError } from '../../jenkins/jenkins-error';
import type { Duty } from './duty';

/** A handler for failures that the next poll may not have: those of a controller. It throws any other again. */
export const passOverJenkins =
  ({ log }: Duty, name: string, about = {}) =>
  (error: unknown): void => {
    if (error instanceof JenkinsError) log.warn(`${name} failed`, { ...about, cause: error.message });
    else if (!(error instanceof LogClosed)) throw error;
  };

/** Runs work on a controller that the next poll tries again. Never rejects. */
export const tryTo = (duty: Duty, name: string, work: () => Promise<void>, about = {}): Promise<void> =>
  duty.background.run(name, () => work().catch(passOverJenkins(duty, name, about)));
