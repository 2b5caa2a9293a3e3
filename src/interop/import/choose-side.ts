import { Problem } from '../../gateway/http/problem';
import type { ImportBody } from './import.dto';
import type { ImportedJob } from './imports.service';

const isLive = (source: string) => /^https?:\/\//.test(source);

/**
 * Whose config.xml a job that is here already has after an import. `ours` and `theirs` are digests, like the move's,
 * which is of the last import.
 */
export function chooseSide(
  ours: string,
  theirs: string,
  move: Pick<ImportedJob, 'stage' | 'source' | 'digest'> | undefined,
  { source, onConflict }: Pick<ImportBody, 'source' | 'onConflict'>,
): 'ours' | 'theirs' {
  // A copy of a home can't be told from the Jenkins that it is of. Two of a sort may be two Jenkinses.
  const isOther = move && move.source !== source && isLive(move.source) === isLive(source);
  // A cut-over may be taken up again days later, and the source may have gone on with the job meanwhile.
  const follows = move?.stage === 'imported' || (move?.stage === 'leaving' && !isOther && theirs !== move.digest);
  if (move && !follows) {
    if (!isOther || theirs === move.digest) return 'ours';
    throw new Problem(
      409,
      'import_conflict',
      `A job of this name was cut over from ${move.source}. Rename one of them.`,
    );
  }
  if (onConflict === 'overwrite') return 'theirs';
  const conflict = (why: string): 'ours' => {
    if (onConflict === 'keep') return 'ours';
    throw new Problem(409, 'import_conflict', `${why}. Say whether to keep the one here or to overwrite it.`);
  };
  if (!move) return conflict('A job of this name is here already, and was not imported');
  if (ours === theirs) return 'theirs';
  if (theirs === move.digest) return 'ours';
  if (isOther) return conflict(`A job of this name was imported from ${move.source}`);
  return ours === move.digest ? 'theirs' : conflict('It was edited both here and at the source');
}
