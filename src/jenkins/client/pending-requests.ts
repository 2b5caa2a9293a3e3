import type { Dispatcher } from 'undici';
import { JenkinsError } from '../jenkins-error';

const OVERDUE_MS = 2000;
const REPEAT = new Error('it is asked again');

interface PendingRequest {
  abort: AbortController;
  /** When the read was sent. Undefined once it has a response, or if it is already a repeat. */
  sentAt?: number;
}

const timeoutError = () => new JenkinsError('unanswered', 'no answer in time');

/** Times out the requests to one controller, and tracks its reads. Unlike a POST, a read is safe to abort or repeat. */
export class PendingRequests {
  private readonly reads = new Set<PendingRequest>();

  async run(
    send: (signal: AbortSignal) => Promise<Dispatcher.ResponseData>,
    options: { isRead: boolean; timeoutMs: number },
    first = true,
  ): Promise<Dispatcher.ResponseData> {
    const request: PendingRequest = { abort: new AbortController(), sentAt: first ? performance.now() : undefined };
    const timer = setTimeout(() => request.abort.abort(timeoutError()), options.timeoutMs).unref();
    const cleanUp = () => {
      clearTimeout(timer);
      this.reads.delete(request);
    };
    if (options.isRead) this.reads.add(request);
    try {
      const response = await send(request.abort.signal);
      request.sentAt = undefined;
      response.body.once('close', cleanUp);
      return response;
    } catch (error) {
      cleanUp();
      if (error === REPEAT) return this.run(send, options, false);
      throw error;
    }
  }

  /** Fails all pending reads at once. Call it when the controller is down, so that nobody keeps waiting for it. */
  abandonReads(): void {
    for (const { abort } of this.reads) abort.abort(timeoutError());
  }

  /**
   * Sends overdue reads once more. Call it when the controller has just answered a poll: a much older read is probably
   * lost.
   */
  repeatOverdueReads(): void {
    for (const { abort, sentAt = Infinity } of this.reads)
      if (performance.now() - sentAt >= OVERDUE_MS) abort.abort(REPEAT);
  }
}
