import { Problem } from '../../gateway/http/problem';
import { CONFLICT_ADVICE } from './conflict-advice';
import type { ImportBody } from './import.dto';
import type { ImportedJob } from './import.queries';

const isLive = (source: string) => /^https?:\/\//.test(source);

/**
 * Whose config.xml a job that is here already has after an import. `ours` and `theirs` are digests, like the move's,
 * which is of the last import.
 */
export function chooseSide(
  ours: string,
  theirs: string,
  imported: Pick<ImportedJob, 'stage' | 'source' | 'digest'> | undefined,
  { source, onConflict }: Pick<ImportBody, 'source' | 'onConflict'>,
): 'ours' | 'theirs' {
  // A copy of a home can't be told from the Jenkins that it is of. Two of a sort may be two Jenkinses.
  const isOther = imported && imported.source !== source && isLive(imported.source) === isLive(source);
  // A cut-over may be taken up again days later, and the source may have gone on with the job meanwhile.
  const follows =
    imported?.stage === 'imported' || (imported?.stage === 'leaving' && !isOther && theirs !== imported.digest);
  if (imported && !follows) {
    if (!isOther || theirs === imported.digest) return 'ours';
    throw new Problem(
      409,
      'import_conflict',
      `A job of this name was cut over from ${imported.source}. Rename one of them.`,
    );
  }
  if (onConflict === 'overwrite') return 'theirs';
  const conflict = (why: string): 'ours' => {
    if (onConflict === 'keep') return 'ours';
    throw new Problem(409, 'import_conflict', `${why}. ${CONFLICT_ADVICE}`);
  };
  if (!imported) return conflict('A job of this name is here already, and was not imported');
  if (ours === theirs) return 'theirs';
  if (theirs === imported.digest) return 'ours';
  if (isOther) return conflict(`A job of this name was imported from ${imported.source}`);
  return ours === imported.digest ? 'theirs' : conflict('It was edited both here and at the source');
}
