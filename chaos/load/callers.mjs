import { call } from '../../rig/api.mjs';
import { delay } from '../../rig/wait.mjs';

const REQUEST_TIMEOUT_MS = 4000;
const SHUN_MS = 1000;

/** The scheduler's callers. They fail over between instances, and write down what they send and are told. */
export class Callers {
  submissions = [];
  cancels = [];
  /** Every answer that showed a build. */
  answers = [];
  /** For steering only: the ids of the 202s, and the callers who are not done yet. */
  accepted = new Set();
  busy = 0;
  #turn = 0;
  #refs = 0;
  #shunnedUntil = new Map();

  constructor(instances, callbackUrl) {
    Object.assign(this, { instances, callbackUrl });
  }

  newRef() {
    return `r${++this.#refs}`;
  }

  /** Does all that a request of the mix asks for. */
  async play({ readAfterMs, cancelAfterMs, ...request }) {
    this.busy++;
    const id = await this.submit(request);
    const later = (ms, act) => (ms === null ? undefined : delay(ms).then(act));
    await Promise.all([
      later(readAfterMs, () => this.#send('GET', `/${id}`)),
      later(cancelAfterMs, () => this.cancel(id)),
    ]);
    this.busy--;
  }

  /** Returns the id of an accepted build. Without a key, a request that may have been stored is never sent again. */
  async submit({ ref = this.newRef(), sentTwice = false, ...request }) {
    const { job, lock, seconds, result = 'SUCCESS', priority = 9, label = null, keyed = true } = request;
    const tries = [];
    this.submissions.push({ ref, job, lock, priority, label, keyed, tries });
    const body = {
      job,
      priority,
      parameters: { REF: ref, SECS: String(seconds), RESULT: result, LOCK: lock },
      requires: label ? { labels: label } : {},
      callbackUrl: this.callbackUrl,
    };
    for (let wanted = sentTwice ? 2 : 1; ;) {
      const headers = keyed ? { 'idempotency-key': ref } : {};
      const { body: answer, ...tried } = await this.#send('POST', '', { body, headers });
      tries.push({ ...tried, id: answer.id, code: answer.code });
      if (tried.status === 202) {
        this.accepted.add(answer.id);
        if (--wanted === 0) return answer.id;
        continue;
      }
      if (tried.status >= 400 && tried.status < 500) throw new Error(`a build was turned down: ${answer.detail}`);
      await delay(tried.status ? 1000 : 100);
      const unstored = tried.sent === false || answer.code === 'database_away';
      if (!keyed && !unstored) return this.submit(request);
    }
  }

  async cancel(id) {
    this.cancels.push({ id, at: Date.now() });
    for (;;) {
      const { status } = await this.#send('POST', `/${id}/cancel`);
      if (status > 0 && status < 500) return;
      await delay(500);
    }
  }

  async #send(method, path, options) {
    const trusted = this.instances.filter((instance) => !(this.#shunnedUntil.get(instance) > Date.now()));
    const choice = trusted.length > 0 ? trusted : this.instances;
    const instance = choice[this.#turn++ % choice.length];
    const answer = await call(instance.url, method, `/api/v1/builds${path}`, {
      ...options,
      timeoutMs: REQUEST_TIMEOUT_MS,
    });
    if (answer.status === 0) this.#shunnedUntil.set(instance, Date.now() + SHUN_MS);
    else if (answer.status < 300) {
      const { id, status, waiting } = answer.body;
      this.answers.push({ at: answer.answeredAt, id, status, waiting });
    }
    return answer;
  }
}
