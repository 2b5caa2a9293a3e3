import type { Readable } from 'node:stream';
import { Injectable } from '@nestjs/common';
import { iso } from '../../gateway/http/fields';
import { Problem } from '../../gateway/http/problem';
import { responseHeader } from '../../jenkins/client/jenkins-http';
import { ArtifactStore } from './store/artifact-store';
import type { ArtifactCopyDto, ArtifactPage, ArtifactView } from './artifacts.dto';
import { ArtifactTransfersRepository } from './records/artifact-transfers.repository';
import { discardedProblem, OVER_FILE_LIMIT } from './transfer/transfer-outcome';
import type { ArtifactTransfer, ArtifactFile } from './records/artifact-transfer.entity';
import { type ExecutedAttempt, ExecutionAccess } from './records/execution-access';
import { StoreUnavailable } from './store/store-backend';

export interface ArtifactDownload {
  body: Readable;
  size?: number | string;
  sha256?: string;
}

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

function fileView(buildId: number, file: ArtifactFile, copy: ArtifactTransfer | undefined): ArtifactView {
  const { path, size, sha256, reason } = file;
  if (copy?.status === 'discarded')
    return viewOf(buildId, path, { state: 'discarded', size, sha256, reason: copy.reason });
  const state = file.state === 'pending' && file.received > 0 ? 'copying' : file.state;
  return viewOf(buildId, path, { state, size, sha256, reason, copiedBytes: copiedBytesOf(file) });
}

const copyView = (copy: ArtifactTransfer, files: ArtifactFile[]): ArtifactCopyDto => ({
  status: copy.status,
  reason: copy.reason,
  files: copy.total,
  copiedFiles: files.filter(({ state }) => state === 'copied').length,
  copiedBytes: files.reduce((sum, file) => sum + copiedBytesOf(file), 0),
  requestedAt: copy.requestedAt.toISOString(),
  retryAt: copy.tries > 0 ? iso(copy.dueAt) : null,
  finishedAt: iso(copy.finishedAt),
});

/** What is known of a file that only the controller lists. */
function unlisted(copy: ArtifactTransfer | undefined): Partial<ArtifactView> {
  if (!copy) return {};
  if (copy.total !== null) return { state: 'skipped', reason: OVER_FILE_LIMIT };
  return copy.status === 'pending' ? { state: 'pending' } : { state: 'failed', reason: copy.reason };
}

/** Lists and opens a build's artifacts: from the store what it holds, and the rest from the controller. */
@Injectable()
export class ArtifactsService {
  constructor(
    private readonly executionAccess: ExecutionAccess,
    private readonly store: ArtifactStore,
    private readonly ledger: ArtifactTransfersRepository,
  ) {}

  async list(tenant: string, buildId: number): Promise<ArtifactPage> {
    const attempt = await this.executionAccess.latestAttempt(tenant, buildId);
    if (!attempt) return { items: [], nextCursor: null, copy: null };
    const { copy, files } = await this.recordOf(attempt);
    const items = files.map((file) => fileView(buildId, file, copy));
    if (copy?.status === 'discarded') return { items, nextCursor: null, copy: copyView(copy, []) };
    if (files.length < (copy?.total ?? Infinity)) {
      const known = new Set(files.map(({ path }) => path));
      const listed = await this.executionAccess
        .withExecution(attempt, (client, ref) => client.executions.artifacts(ref))
        // With a copy there is something to tell even so, and its `files` shows that the list is not whole.
        .catch((error: unknown) => (copy && error instanceof Problem ? [] : Promise.reject(error as Error)));
      for (const { path } of listed) if (!known.has(path)) items.push(viewOf(buildId, path, unlisted(copy)));
    }
    return { items, nextCursor: null, copy: copy ? copyView(copy, files) : null };
  }

  async progress(tenant: string, buildId: number): Promise<ArtifactCopyDto> {
    const attempt = await this.executionAccess.latestAttempt(tenant, buildId);
    const record = attempt && (await this.recordOf(attempt));
    if (!record?.copy) throw Problem.notFound(`copy of the artifacts of build ${buildId}`);
    return copyView(record.copy, record.files);
  }

  async open(tenant: string, buildId: number, path: string): Promise<ArtifactDownload> {
    const attempt = await this.executionAccess.latestAttempt(tenant, buildId);
    const download = attempt && (await this.find(attempt, path));
    if (!download) throw Problem.notFound(`artifact "${path}" in build ${buildId}`);
    return download;
  }

  private async recordOf({ id }: ExecutedAttempt): Promise<{ copy?: ArtifactTransfer; files: ArtifactFile[] }> {
    const copy = await this.ledger.find(id);
    return { copy, files: copy?.total ? await this.ledger.filesOf(id) : [] };
  }

  private async find(attempt: ExecutedAttempt, path: string): Promise<ArtifactDownload | null> {
    const copy = await this.ledger.find(attempt.id);
    const file = copy && (await this.ledger.fileOf(attempt.id, path));
    if (copy && !file && copy.total === (await this.ledger.filesOf(attempt.id)).length) return null;
    if (copy?.status === 'discarded') throw discardedProblem(copy);
    if (!file) return this.fromController(attempt, path);
    const { size, sha256 } = file;
    if (size === null || !sha256) return this.fromController(attempt, path);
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
      // Only a listed path is passed on, so no other address on the controller can be reached this way.
      const listed = (await client.executions.artifacts(ref)).some((artifact) => artifact.path === path);
      const answer = listed ? await client.executions.download(ref, path) : null;
      return answer && { body: answer.body, size: responseHeader(answer, 'content-length') };
    });
  }
}
