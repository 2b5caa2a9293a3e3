import { Failure } from '../../../platform/commands/failure';
import type { ImportBody } from '../import.dto';

/** Which side wins for a job that was edited both here and at the source. */
export interface ConflictFlags {
  keep?: boolean;
  overwrite?: boolean;
}

export function onConflictOf({ keep, overwrite }: ConflictFlags): ImportBody['onConflict'] {
  if (keep && overwrite) throw new Failure('Give either --keep or --overwrite.');
  return keep ? 'keep' : overwrite ? 'overwrite' : 'refuse';
}
