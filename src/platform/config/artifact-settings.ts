import { join } from 'node:path';

const PREFIX = 'JSCHED_ARTIFACT_';

export const artifactsIn = (dataFolder: string): string => join(dataFolder, 'artifacts');

/** The operator has said that there is to be no artifact store. */
export const refusesArtifactStore = (given: Record<string, string>): boolean =>
  given[`${PREFIX}DIR`]?.toLowerCase() === 'none';

/** The directory that is the artifact store, if one is. */
export function artifactDirOf(given: Record<string, string>): string | undefined {
  if (refusesArtifactStore(given) || given[`${PREFIX}S3_ENDPOINT`]) return undefined;
  return given[`${PREFIX}DIR`] ?? given[`${PREFIX}DEFAULT_DIR`];
}
