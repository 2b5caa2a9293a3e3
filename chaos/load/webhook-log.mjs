import { startReceiver } from '../../rig/receiver.mjs';

const FAILURES = {
  error: (response) => response.writeHead(500).end(),
  reset: (response) => response.destroy(),
  hang: (response) => setTimeout(() => response.destroy(), 2000),
};

export const RECEIVER_FAILURES = Object.keys(FAILURES);

/** Receives webhooks and logs them. One that it fails is logged as not taken. */
export class WebhookLog {
  log = [];
  /** One of `RECEIVER_FAILURES`, while it is to fail. */
  failure;
  /** The builds that it has heard of, and those whose end it has taken. The checker uses only `log`. */
  heardOf = new Set();
  ended = new Set();

  async start() {
    this.url = (await startReceiver(({ body }, response) => this.#take(body, response))).url;
  }

  #take(body, response) {
    this.log.push({ at: Date.now(), taken: !this.failure, body });
    this.heardOf.add(body.data.id);
    if (this.failure) return FAILURES[this.failure](response);
    if (body.data.finishedAt) this.ended.add(body.data.id);
    return response.end();
  }
}
