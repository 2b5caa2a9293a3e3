import { type Api, statusOf } from '../api/client';
import { LogText } from './log-text';

const PIECE_BYTES = 1024 * 1024;
/** How much text is indexed before the browser may draw again. */
const SLICE_LENGTH = 128 * 1024;
const POLL_MS = 700;
const RETRY_MS = 3000;

export interface FeedState {
  /** In bytes. The size is unknown until the first answer. */
  read: number;
  size: number | null;
  /** The build has ended, and all of its log is here. */
  complete: boolean;
  error: Error | null;
}

const sleep = (ms: number) => new Promise((resolve) => setTimeout(resolve, ms));

/** Lets the browser draw and handle input. Unlike a timer, a message isn't slowed in a hidden tab. */
export function yieldToBrowser(): Promise<unknown> {
  const { port1, port2 } = new MessageChannel();
  port2.postMessage(null);
  return new Promise((resolve) => (port1.onmessage = resolve)).finally(() => port1.close());
}

/** Fetches a build's log in pieces, and follows it until the build ends. */
export class LogFeed {
  readonly text = new LogText();
  state: FeedState = { read: 0, size: null, complete: false, error: null };
  private readonly listeners = new Set<() => void>();
  private running = false;

  constructor(
    private readonly api: Api,
    private readonly id: number,
  ) {}

  /** The feed fetches only while it has a listener. */
  readonly subscribe = (listener: () => void) => {
    this.listeners.add(listener);
    void this.run();
    return () => this.listeners.delete(listener);
  };

  async run(): Promise<void> {
    if (this.running) return;
    this.running = true;
    while (this.listeners.size > 0 && !this.state.complete) {
      try {
        if (!(await this.step())) await sleep(POLL_MS);
      } catch (error) {
        this.publish({ error: error as Error });
        if ([401, 403, 404, 410].includes(statusOf(error) ?? 0)) break;
        await sleep(RETRY_MS);
      }
    }
    this.running = false;
  }

  /** Fetches one piece. Returns whether to go on without waiting. */
  private async step(): Promise<boolean> {
    // A request from past the log's end gives its size and nothing else.
    const size = this.state.size ?? (await this.fetch(Number.MAX_SAFE_INTEGER - PIECE_BYTES)).stop;
    const { piece, stop, more } = await this.fetch(this.state.read);
    for (let at = 0; at < piece.length; at += SLICE_LENGTH) {
      if (at > 0) await yieldToBrowser();
      this.text.append(piece.slice(at, at + SLICE_LENGTH));
    }
    const full = stop - this.state.read >= PIECE_BYTES;
    this.publish({ read: stop, size: Math.max(size, stop), complete: !more, error: null });
    return full || !more;
  }

  private async fetch(start: number) {
    const params = { path: { id: this.id }, query: { start, limit: PIECE_BYTES } };
    const { data = '', response } = await this.api.GET('/api/v1/builds/{id}/log', { params, parseAs: 'text' });
    const { headers } = response;
    return { piece: data, stop: Number(headers.get('x-text-size')), more: headers.get('x-more-data') === 'true' };
  }

  private publish(change: Partial<FeedState>): void {
    this.state = { ...this.state, ...change };
    for (const listener of this.listeners) listener();
  }
}
