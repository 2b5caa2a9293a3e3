import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';

const FAILURES = {
  error: (response) => response.writeHead(500).end(),
  reset: (response) => response.destroy(),
  hang: (response) => setTimeout(() => response.destroy(), 2000),
};

export const RECEIVER_FAILURES = Object.keys(FAILURES);

/** Takes webhooks and logs them. One that it fails is logged as not taken. */
export class Receiver {
  log = [];
  /** One of `RECEIVER_FAILURES`, while it is to fail. */
  failure;
  /** For steering only: the builds it has heard of, and those whose end it has taken. */
  heardOf = new Set();
  ended = new Set();

  async start() {
    const server = createServer((request, response) => {
      json(request).then(
        (body) => this.#take(body, response),
        () => response.destroy(),
      );
    });
    await once(server.listen(0, '127.0.0.1'), 'listening');
    this.url = `http://127.0.0.1:${server.address().port}/`;
  }

  #take(body, response) {
    this.log.push({ at: Date.now(), taken: !this.failure, body });
    this.heardOf.add(body.data.id);
    if (this.failure) return FAILURES[this.failure](response);
    if (body.data.finishedAt) this.ended.add(body.data.id);
    return response.end();
  }
}
