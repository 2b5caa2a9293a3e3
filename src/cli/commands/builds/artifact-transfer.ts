import { setTimeout as delay } from 'node:timers/promises';
import type { ArtifactCopyDto, ArtifactPage, ArtifactView } from '../../../builds/artifacts/artifacts.dto';
import { EXIT, Failure } from '../../../platform/commands/failure';
import { type ApiClient, route } from '../../client/api-client';
import type { Output } from '../../terminal/output';
import type { Columns } from '../../terminal/table';
import { counted } from '../../terminal/text';

/* Shows and awaits the transfer of a build's artifacts to the store. */

const POLL_MS = 500;
const OUTAGE_SECONDS = 60;

export const ARTIFACT_COLUMNS = {
  NAME: ({ name }) => name,
  COPY: ({ state }) => state,
  BYTES: ({ size, copiedBytes }) => size ?? (copiedBytes > 0 ? `${copiedBytes}+` : null),
  PATH: ({ path }) => path,
} satisfies Columns<ArtifactView>;

export function transferText({ status, files, copiedFiles, copiedBytes, reason }: ArtifactCopyDto): string {
  const state = {
    pending: 'is pending',
    copied: 'is complete',
    partial: 'is partial',
    failed: 'has failed',
    discarded: 'is gone',
  }[status];
  const progress =
    files === null ? '' : `: ${copiedFiles} of ${counted(files, 'file')}, ${counted(copiedBytes, 'byte')}`;
  return `The copy ${state}${progress}.${reason ? ` ${reason}` : ''}`;
}

/** Polls until the transfer has ended, and prints its progress on stderr. */
export async function awaitTransfer(api: ApiClient, output: Output, id: string): Promise<ArtifactCopyDto> {
  for (; ; await delay(POLL_MS)) {
    const { copy } = await api.get<ArtifactPage>(route`/builds/${id}/artifacts`, { retryFor: OUTAGE_SECONDS });
    if (!copy) throw new Failure('The instance that answered has no artifact store.', EXIT.conflict);
    if (copy.status !== 'pending') return copy;
    output.progress(transferText(copy));
  }
}
