import { Problem } from '../../../gateway/http/problem';
import { counted } from '../../../platform/text/words';
import type { ArtifactFile } from '../records/artifact-file.entity';
import type { ArtifactTransfer } from '../records/artifact-transfer.entity';

/** Doubles from `firstMs` to 300 times that: by default from a second to five minutes. */
export const retryDelayMs = (tries: number, firstMs: number): number => firstMs * Math.min(2 ** (tries - 1), 300);

export const overByteLimit = (limit: number): string => `It is past the limit of ${counted(limit, 'byte')} a build.`;
export const OVER_FILE_LIMIT = 'It is past the limit on the number of files a build.';

export const discardedProblem = ({ buildId, reason }: ArtifactTransfer): Problem =>
  new Problem(410, 'artifact_discarded', `Build ${buildId} has its artifacts no longer. ${reason}`);

/** How a transfer ends when none of its files is pending any more. */
export function outcomeOf(
  files: Pick<ArtifactFile, 'state' | 'reason'>[],
  total: number,
): Pick<ArtifactTransfer, 'status' | 'reason'> {
  const failed = files.filter(({ state }) => state === 'failed');
  const tooLarge = files.filter(({ state }) => state === 'skipped').length;
  const some = (count: number) => `${count} of ${counted(total, 'file')}`;
  const sentences = [
    failed.length > 0 && `${some(failed.length)} could not be copied. ${failed[0]?.reason}`,
    tooLarge > 0 && `The limit on bytes leaves ${some(tooLarge)} on the controller alone.`,
    total > files.length && `The limit on files leaves ${some(total - files.length)} on the controller alone.`,
  ].filter(Boolean);
  if (sentences.length === 0) return { status: 'copied', reason: null };
  return { status: failed.length > 0 ? 'failed' : 'partial', reason: sentences.join(' ') };
}
