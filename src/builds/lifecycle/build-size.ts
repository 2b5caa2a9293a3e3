import type { JobVersion } from '../../jobs/job.entity';
import { KB, sizeOf } from '../../platform/util/sizes';
import type { Build } from './attempt.entity';

/** Builds up to this size are read many at a time. */
export const SMALL_BUILD_BYTES = 32 * KB;

export type SizedColumns = Pick<
  Build,
  'parameters' | 'secretParameters' | 'defaults' | 'metadata' | 'requires' | 'cause'
>;

/** A build's `size`. Its version's defaults count, as they are shown with it. */
export function sizeOfBuild(build: SizedColumns, { facts }: JobVersion): number {
  const { parameters, secretParameters, defaults, metadata, requires, cause } = build;
  const own = sizeOf([parameters, secretParameters, defaults, metadata, requires, cause]);
  return facts.parameters.reduce((size, it) => size + sizeOf(it.name) + sizeOf(it.default), own);
}
