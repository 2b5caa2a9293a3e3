import { posix } from 'node:path';
import type { Readable } from 'node:stream';
import { Injectable } from '@nestjs/common';
import { iso } from '../../gateway/http/fields';
import { Problem } from '../../gateway/http/problem';
import { responseHeader } from '../../jenkins/client/jenkins-http';
import type { ArtifactCopyDto, ArtifactPage, ArtifactView } from './artifacts.dto';
import type { ArtifactFile } from './records/artifact-file.entity';
import type { ArtifactTransfer } from './records/artifact-transfer.entity';
import { ArtifactTransfersRepository } from './records/artifact-transfers.repository';
import { type ExecutedAttempt, ExecutionAccess } from './records/execution-access';
import { ArtifactStore } from './store/artifact-store';
import { StoreUnavailable } from './store/store-backend';
import { discardedProblem, OVER_FILE_LIMIT } from './transfer/transfer-outcome';

export interface ArtifactDownload {
  body: Readable;
  size?: number | string;
  sha256?: string;
}

/** How many symbolic links in a row a download follows. */
const MAX_LINKS = 8;

export const fileNameOf = (path: string): string => path.slice(path.lastIndexOf('/') + 1);

const copiedBytesOf = ({ state, size, received }: ArtifactFile) => (state === 'copied' ? (size ?? 0) : received);

function viewOf(buildId: number, path: string, known: Partial<ArtifactView>): ArtifactView {
  const url = `/api/v1/builds/${buildId}/artifacts/${encodeURIComponent(path)}`;
  return {
    path,
    name: fileNameOf(path),
    url,
    state: null,
    size: null,
    copiedBytes: 0,
    sha256: null,
    reason: null,
    ...known,
  };
}

function fileView(buildId: number, file: ArtifactFile, transfer: ArtifactTransfer | null): ArtifactView {
  const { path, size, sha256, reason } = file;
  if (transfer?.status === 'discarded')
    return viewOf(buildId, path, { state: 'discarded', size, sha256, reason: transfer.reason });
  const state = file.state === 'pending' && file.received > 0 ? 'copying' : file.state;
  return viewOf(buildId, path, { state, size, sha256, reason, copiedBytes: copiedBytesOf(file) });
}

const transferView = (transfer: ArtifactTransfer, files: ArtifactFile[]): ArtifactCopyDto => ({
  status: transfer.status,
  reason: transfer.reason,
  files: transfer.total,
  copiedFiles: files.filter(({ state }) => state === 'copied').length,
  copiedBytes: files.reduce((sum, file) => sum + copiedBytesOf(file), 0),
  requestedAt: transfer.requestedAt.toISOString(),
  retryAt: transfer.tries > 0 ? iso(transfer.dueAt) : null,
  finishedAt: iso(transfer.finishedAt),
});

/** What is known of a file that only the controller lists. */
function unlisted(transfer: ArtifactTransfer | null): Partial<ArtifactView> {
  if (!transfer) return {};
  if (transfer.total !== null) return { state: 'skipped', reason: OVER_FILE_LIMIT };
  return transfer.status === 'pending' ? { state: 'pending' } : { state: 'failed', reason: transfer.reason };
}

/** Lists and opens a build's artifacts: from the store what it holds, and the rest from the controller. */
@Injectable()
export class ArtifactsService {
  constructor(
    private readonly executionAccess: ExecutionAccess,
    private readonly store: ArtifactStore,
    private readonly transfers: ArtifactTransfersRepository,
  ) {}

  async list(tenant: string, buildId: number): Promise<ArtifactPage> {
    const attempt = await this.executionAccess.latestAttempt(tenant, buildId);
    if (!attempt) return { items: [], nextCursor: null, copy: null };
    const { transfer, files } = await this.recordOf(attempt);
    const items = files.map((file) => fileView(buildId, file, transfer));
    if (transfer?.status === 'discarded') return { items, nextCursor: null, copy: transferView(transfer, []) };
    if (files.length < (transfer?.total ?? Infinity)) {
      const known = new Set(files.map(({ path }) => path));
      const listed = await this.executionAccess
        .withExecution(attempt, (client, ref) => client.executions.artifacts(ref))
        // If the controller can't be asked, the transfer is still worth showing. Its `files` shows that the list is not
        // whole.
        .catch((error: unknown) => (transfer && error instanceof Problem ? [] : Promise.reject(error as Error)));
      for (const { path } of listed) if (!known.has(path)) items.push(viewOf(buildId, path, unlisted(transfer)));
    }
    return { items, nextCursor: null, copy: transfer ? transferView(transfer, files) : null };
  }

  async progress(tenant: string, buildId: number): Promise<ArtifactCopyDto> {
    const attempt = await this.executionAccess.latestAttempt(tenant, buildId);
    const record = attempt && (await this.recordOf(attempt));
    if (!record?.transfer) throw Problem.notFound(`copy of the artifacts of build ${buildId}`);
    return transferView(record.transfer, record.files);
  }

  async open(tenant: string, buildId: number, path: string): Promise<ArtifactDownload> {
    const attempt = await this.executionAccess.latestAttempt(tenant, buildId);
    const download = attempt && (await this.find(attempt, path));
    if (!download) throw Problem.notFound(`artifact "${path}" in build ${buildId}`);
    return download;
  }

  /** For a path that the attempt's execution is known to list. Null if its controller doesn't serve it. */
  async openListed(attempt: ExecutedAttempt, path: string): Promise<ArtifactDownload | null> {
    return this.fromStoreOrController(attempt, path, await this.transfers.fileOf(attempt.id, path));
  }

  private async recordOf({
    id,
  }: ExecutedAttempt): Promise<{ transfer: ArtifactTransfer | null; files: ArtifactFile[] }> {
    const transfer = await this.transfers.find(id);
    return { transfer, files: transfer?.total ? await this.transfers.filesOf(id) : [] };
  }

  private async find(attempt: ExecutedAttempt, path: string, links = 0): Promise<ArtifactDownload | null> {
    const transfer = await this.transfers.find(attempt.id);
    const file = transfer && (await this.transfers.fileOf(attempt.id, path));
    if (transfer && !file && transfer.total === (await this.transfers.filesOf(attempt.id)).length) return null;
    if (transfer?.status === 'discarded') throw discardedProblem(transfer);
    if (file?.link && links < MAX_LINKS)
      return posix.isAbsolute(file.link) ? null : this.find(attempt, posix.join(path, '..', file.link), links + 1);
    // Only a listed path is passed on, so no other address on the controller can be reached this way.
    const listed = file
      ? [file]
      : await this.executionAccess.withExecution(attempt, ({ executions }, ref) => executions.artifacts(ref));
    return listed.some((it) => it.path === path) ? this.fromStoreOrController(attempt, path, file) : null;
  }

  private async fromStoreOrController(
    attempt: ExecutedAttempt,
    path: string,
    file: ArtifactFile | null,
  ): Promise<ArtifactDownload | null> {
    if (!file?.sha256 || file.size === null) return this.fromController(attempt, path);
    const { size, sha256 } = file;
    const stored = await this.store.get(attempt, path, size).catch((error: StoreUnavailable) => error);
    if (stored && !(stored instanceof StoreUnavailable)) return { ...stored, sha256 };

    const original = await this.fromController(attempt, path).catch((error: unknown) => {
      if (error instanceof Problem && (stored || error.status === 410)) return null;
      throw error;
    });
    if (original) return original;
    if (stored) throw new Problem(503, 'store_away', stored.message).retryAfter(5);
    throw new Problem(410, 'artifact_gone', `Neither the artifact store nor "${attempt.controller}" has it any more.`);
  }

  private fromController(attempt: ExecutedAttempt, path: string): Promise<ArtifactDownload | null> {
    return this.executionAccess.withExecution(attempt, async (client, ref) => {
      const answer = await client.executions.download(ref, path);
      return answer && { body: answer.body, size: responseHeader(answer, 'content-length') };
    });
  }
}
