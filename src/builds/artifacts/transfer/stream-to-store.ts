import { createHash } from 'node:crypto';
import { Readable } from 'node:stream';
import { type JenkinsResponse, responseBytes, responseHeader } from '../../../jenkins/client/jenkins-http';
import type { TaskLease } from '../../../platform/tasks/task-lease';
import type { BodyLength } from '../store/store-backend';

const REPORT_MS = 1000;

export type StreamResult = { fits: true; size: number; sha256: string } | { fits: false; size: number | null };

export interface StreamOptions {
  /** The most bytes that the file may have. */
  room: number;
  /** Once it is lost, the file is not completed. */
  lease: TaskLease;
  put: (body: Readable, length: BodyLength) => Promise<void>;
  /** Called with the bytes so far, at most once a second. */
  report: (received: number) => Promise<void>;
}

class TooLarge extends Error {}

/**
 * Streams a download into the store, no faster than the store takes it. If the download breaks, throws its error and
 * not the store's.
 */
export async function streamToStore(
  answer: JenkinsResponse,
  { room, lease, put, report }: StreamOptions,
): Promise<StreamResult> {
  const length = responseHeader(answer, 'content-length');
  const announced = length === undefined ? null : Number(length);
  if (announced !== null && announced > room) return { fits: false, size: announced };

  const hash = createHash('sha256');
  let size = 0;
  async function* measured() {
    let reportedAt = performance.now();
    for await (const piece of responseBytes(answer)) {
      lease.throwIfLost();
      size += piece.length;
      if (size > room) throw new TooLarge();
      hash.update(piece);
      yield piece;
      if (performance.now() - reportedAt < REPORT_MS) continue;
      await report(size);
      reportedAt = performance.now();
    }
    lease.throwIfLost();
  }

  let broken: Error | undefined;
  const body = Readable.from(measured(), { objectMode: false }).on('error', (error) => {
    // A store that fails stops reading, which shows here as an abort.
    if (error.name !== 'AbortError') broken = error;
  });
  const cut = () => answer.body.destroy();
  lease.throwIfLost();
  lease.signal.addEventListener('abort', cut);
  try {
    await put(body, { size: announced, maxBytes: announced ?? room });
    return { fits: true, size, sha256: hash.digest('hex') };
  } catch (error) {
    if (broken instanceof TooLarge) return { fits: false, size: null };
    throw broken ?? error;
  } finally {
    lease.signal.removeEventListener('abort', cut);
  }
}
