import { createHash } from 'node:crypto';
import { Readable } from 'node:stream';
import { Injectable } from '@nestjs/common';
import { ArtifactListsService } from '../../../builds/artifacts/artifact-lists.service';
import { type ArtifactDownload, ArtifactsService } from '../../../builds/artifacts/artifacts.service';
import { ArtifactTransfersRepository } from '../../../builds/artifacts/records/artifact-transfers.repository';
import { type ExecutedAttempt, ExecutionAccess } from '../../../builds/artifacts/records/execution-access';
import { discardedProblem } from '../../../builds/artifacts/transfer/transfer-outcome';
import { isFinal } from '../../../builds/lifecycle/status';
import { Problem } from '../../../gateway/http/problem';
import type { ListedArtifact } from '../../../jenkins/client/artifact-calls';
import { quoted } from '../../../platform/text/words';
import type { Candidate } from './choose-build';

const gone = (detail: string) => new Problem(410, 'artifact_gone', detail);

/**
 * Reads the artifacts of a build that is copied from: from the store what it holds, and the rest from the build's
 * controller. What can't be had is a `Problem`, with the status 503 if that may pass.
 */
@Injectable()
export class SourceFiles {
  constructor(
    private readonly executions: ExecutionAccess,
    private readonly transfers: ArtifactTransfersRepository,
    private readonly lists: ArtifactListsService,
    private readonly artifacts: ArtifactsService,
  ) {}

  async attemptOf(tenant: string, build: Candidate): Promise<ExecutedAttempt> {
    const attempt = await this.executions.latestAttempt(tenant, build.id);
    if (attempt) return attempt;
    if (isFinal(build.status)) throw gone(`Build ${build.id} ended as "${build.status}", and its execution is lost.`);
    throw new Problem(503, 'no_execution', `Build ${build.id} has no execution at present.`);
  }

  async list(attempt: ExecutedAttempt): Promise<ListedArtifact[]> {
    const transfer = await this.transfers.find(attempt.id);
    if (transfer?.status === 'discarded') throw discardedProblem(transfer);
    const recorded = transfer?.total ? await this.transfers.filesOf(attempt.id) : [];
    if (recorded.length === transfer?.total)
      return recorded.map(({ path, mode, modifiedMs, link }) => ({ path, mode, modifiedMs, link }));
    const listed = await this.listOnController(attempt);
    // A job's discarder can drop the artifacts and keep the execution.
    if (listed.length === 0 && (await this.isKnownToHaveLeftAny(attempt)))
      throw gone(`"${attempt.controller}" has discarded them.`);
    return listed;
  }

  /** Also if they have been discarded since. */
  async leftAny(tenant: string, build: Candidate): Promise<boolean> {
    const attempt = await this.executions.latestAttempt(tenant, build.id);
    if (!attempt || (await this.transfers.find(attempt.id))?.total === 0) return false;
    if (await this.isKnownToHaveLeftAny(attempt)) return true;
    // The list is recorded a moment after the build's end at the latest, so an execution that is gone had none.
    const listed = await this.listOnController(attempt).catch((error: unknown) =>
      error instanceof Problem && error.status === 410 ? [] : Promise.reject(error as Error),
    );
    return listed.length > 0;
  }

  /** Runs `use` on the file's bytes. The stream fails before its end if they are not those that were stored. */
  async read<T>(attempt: ExecutedAttempt, path: string, use: (bytes: Readable) => Promise<T>): Promise<T> {
    const download = await this.artifacts.openListed(attempt, path);
    if (!download) throw gone(`"${attempt.controller}" does not serve ${quoted(path)}.`);
    download.body.on('error', () => undefined);
    const bytes = Readable.from(verified(download, path), { objectMode: false }).on('error', () => undefined);
    try {
      return await use(bytes);
    } catch (error) {
      throw bytes.errored instanceof Problem ? bytes.errored : error;
    } finally {
      download.body.destroy();
    }
  }

  private async isKnownToHaveLeftAny({ id, buildId }: ExecutedAttempt): Promise<boolean> {
    const transfer = await this.transfers.find(id);
    if (transfer?.expected || transfer?.total || transfer?.status === 'discarded') return true;
    return (await this.lists.pathsOf(buildId)).length > 0;
  }

  private listOnController(attempt: ExecutedAttempt): Promise<ListedArtifact[]> {
    return this.executions.withExecution(attempt, async (client, ref, confirm) => {
      const listed = await client.artifacts.list({ ...ref, marker: attempt.marker });
      await confirm();
      return listed;
    });
  }
}

async function* verified({ body, sha256 }: ArtifactDownload, path: string): AsyncGenerator<Buffer> {
  const hash = createHash('sha256');
  for await (const piece of body as AsyncIterable<Buffer>) {
    if (sha256) hash.update(piece);
    yield piece;
  }
  if (sha256 && hash.digest('hex') !== sha256) throw gone(`${quoted(path)} is damaged in the artifact store.`);
}
