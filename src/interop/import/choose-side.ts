import { Problem } from '../../gateway/http/problem';
import { CONFLICT_ADVICE } from './conflict-advice';
import type { ImportBody } from './import.dto';
import type { ImportedJob } from './import.queries';

const isLive = (source: string) => /^https?:\/\//.test(source);

/**
 * Decides whose config.xml an existing job has after an import. `ours` and `theirs` are digests of the two sides' files
 * now, and `imported.digest` is that of the last import.
 */
export function chooseSide(
  ours: string,
  theirs: string,
  imported: Pick<ImportedJob, 'stage' | 'source' | 'digest'> | undefined,
  { source, onConflict }: Pick<ImportBody, 'source' | 'onConflict'>,
): 'ours' | 'theirs' {
  // A home folder may belong to any Jenkins, so only two different URLs, or two different folders, count as two
  // sources.
  const isOther = imported && imported.source !== source && isLive(imported.source) === isLive(source);
  // A cut-over may be resumed days later, and the job may have been edited at the source meanwhile.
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
