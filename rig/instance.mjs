import { join } from 'node:path';
import { until } from '../wait.mjs';
import { ADMIN_TOKEN, call } from './api.mjs';

const preload = (name) => ['--import', new URL(`../preload/${name}.mjs`, import.meta.url).href];

/** One `jsched serve`. */
export class Instance {
  #clockOffsetMs = 0;

  /** `broken` names the mechanism to break, if any. */
  constructor(sandbox, { name, port, dist, env, broken }) {
    Object.assign(this, { sandbox, name, port, dist, env, broken, url: `http://127.0.0.1:${port}` });
  }

  async start() {
    const { sandbox, name, port, dist, env, broken } = this;
    this.process = sandbox.spawn(
      name,
      [
        process.execPath,
        ...preload('clock'),
        ...preload('names'),
        ...(broken ? preload('break') : []),
        join(dist, 'main.js'),
        'serve',
      ],
      {
        ipc: true,
        env: {
          PORT: port,
          JSCHED_ADMIN_TOKEN: ADMIN_TOKEN,
          JSCHED_SECRET_KEY: 'a key for chaos runs that is long enough',
          JSCHED_CALLBACK_ALLOW: '127.0.0.1/32',
          CHAOS_CLOCK_OFFSET_MS: this.#clockOffsetMs,
          CHAOS_BREAK: broken,
          ...env,
        },
      },
    );
    await until(`${name} to be ready`, () => this.readiness(), 100);
  }

  /** What its probe says, or nothing unless it is ready. */
  async readiness() {
    const { status, body } = await call(this.url, 'GET', '/health/ready', { timeoutMs: 1000 });
    return status === 200 ? body : undefined;
  }

  /** Lasts through restarts. */
  setClock(offsetMs) {
    this.#clockOffsetMs = offsetMs;
    this.process.send(offsetMs, () => undefined);
  }
}
