import { compareVersionNumbers } from './plugin-file';

/* Which versions of Jenkins can be controllers. */

export const OLDEST_SUPPORTED_JENKINS = '2.414';

/** A version that is not known counts as older. */
export const isOlderThan = (version: string | undefined, than: string): boolean =>
  compareVersionNumbers(version ?? '', than) < 0;

/** Why this version can't be a controller, in words that follow "it is" or "leads to". Null if it can. */
export const whyUnsupported = (version: string): string | null =>
  isOlderThan(version, OLDEST_SUPPORTED_JENKINS)
    ? `Jenkins ${version}, and the oldest that is supported is ${OLDEST_SUPPORTED_JENKINS}`
    : null;
