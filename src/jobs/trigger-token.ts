import type { Secrets } from '../platform/crypto/secrets';

/** The trigger token that our copies of a job have on every controller. */
export const triggerTokenOf = (secrets: Secrets, jobId: number): string =>
  secrets.sign(`trigger token of job ${jobId}`);
