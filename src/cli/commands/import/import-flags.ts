import type { ImportBody } from '../../../interop/import/import.dto';
import { Failure } from '../../../platform/commands/failure';
import type { Flags } from '../../flags/flags';

export interface ConflictFlags {
  keep?: boolean;
  overwrite?: boolean;
}
export const CONFLICT_FLAGS: Flags = {
  '--keep': 'where a job was edited on both sides, or is here from elsewhere, keep the one here',
  '--overwrite': "take the source's config.xml, whatever was done to the job here",
};

export function onConflictOf({ keep, overwrite }: ConflictFlags): ImportBody['onConflict'] {
  if (keep && overwrite) throw new Failure('Give either --keep or --overwrite.');
  return keep ? 'keep' : overwrite ? 'overwrite' : 'refuse';
}
