import type { Dispatcher } from 'undici';
import { JenkinsError } from '../jenkins-error';

const OVERDUE_MS = 2000;
const REPEAT = new Error('it is asked again');

interface Read {
  abort: AbortController;
  /** When it was sent, while it has no answer and may be sent again. */
  sentAt?: number;
}

const tooLate = () => new JenkinsError('unanswered', 'no answer in time');

/** Gives requests their deadline. Reads, unlike POSTs, can be cut short or repeated without making any fate unknown. */
export class PendingRequests {
  private readonly reads = new Set<Read>();

  async run(
    send: (signal: AbortSignal) => Promise<Dispatcher.ResponseData>,
    options: { isRead: boolean; timeoutMs: number },
    first = true,
  ): Promise<Dispatcher.ResponseData> {
    const call: Read = { abort: new AbortController(), sentAt: first ? performance.now() : undefined };
    const timer = setTimeout(() => call.abort.abort(tooLate()), options.timeoutMs).unref();
    const over = () => {
      clearTimeout(timer);
      this.reads.delete(call);
    };
    if (options.isRead) this.reads.add(call);
    try {
      const answer = await send(call.abort.signal);
      call.sentAt = undefined;
      answer.body.once('close', over);
      return answer;
    } catch (error) {
      over();
      if (error === REPEAT) return this.run(send, options, false);
      throw error;
    }
  }

  /** For a controller that is down: frees whoever waits for it. */
  abandonReads(): void {
    for (const { abort } of this.reads) abort.abort(tooLate());
  }

  /** For a controller that has just answered a poll: a much older read was probably swallowed, and is sent once more. */
  repeatOverdueReads(): void {
    for (const { abort, sentAt = Infinity } of this.reads)
      if (performance.now() - sentAt >= OVERDUE_MS) abort.abort(REPEAT);
  }
}
