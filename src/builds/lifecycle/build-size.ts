import type { JobVersion } from '../../jobs/versions/job-version.entity';
import { KB, sizeOf } from '../../platform/util/sizes';
import type { Build } from './build.entity';

/** Builds up to this size are read many at a time. */
export const SMALL_BUILD_BYTES = 32 * KB;

export type SizedColumns = Pick<
  Build,
  'parameters' | 'secretParameters' | 'defaults' | 'files' | 'metadata' | 'requires' | 'cause'
>;

/** The value of `builds.size`. The version's defaults count too, as they are shown with the build. */
export function sizeOfBuild(build: SizedColumns, { facts }: JobVersion): number {
  const { parameters, secretParameters, defaults, files, metadata, requires, cause } = build;
  const own = sizeOf([parameters, secretParameters, defaults, files, metadata, requires, cause]);
  return facts.parameters.reduce((size, it) => size + sizeOf(it.name) + sizeOf(it.default), own);
}
