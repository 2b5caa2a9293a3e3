import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { ADMIN_TOKEN, call } from './api.mjs';

/** This checkout's build. */
export const DIST = fileURLToPath(new URL('../dist', import.meta.url));

/** What every instance needs beside its stores and its port. */
export const BASE_SETTINGS = {
  JSCHED_ADMIN_TOKEN: ADMIN_TOKEN,
  JSCHED_SECRET_KEY: 'a key for tests that is long enough',
  JSCHED_CALLBACK_ALLOW: '127.0.0.1/32',
};

/** One `jsched serve` in a process of its own. It logs to a file, as it would under a service manager. */
export class Instance {
  /** A change to `env` holds from the next start. `ipc` opens a channel, for a module that `nodeFlags` preloads. */
  constructor(sandbox, { name = 'instance', dist = DIST, env, nodeFlags = [], ipc = false }) {
    Object.assign(this, { sandbox, name, dist, env, nodeFlags, ipc });
  }

  get pid() {
    return this.process.pid;
  }

  /** Returns once it listens. Also starts it again after its process has ended. */
  async start() {
    const { sandbox, name, dist, env, nodeFlags, ipc } = this;
    const earlier = this.process ? this.logged('listening').length : 0;
    const command = [process.execPath, ...nodeFlags, join(dist, 'main.js'), 'serve'];
    const listening = () => this.logged('listening')[earlier];
    this.process = await sandbox.startServer(name, command, listening, { env, ipc });
    this.url = listening().url;
  }

  /** The answer of its readiness probe, or undefined unless it is ready. */
  async readiness() {
    const { status, body } = await call(this.url, 'GET', '/health/ready', { timeoutMs: 1000 });
    return status === 200 ? body : undefined;
  }

  /** The entries of its log with that message, or with that value in another field. */
  logged(value, field = 'msg') {
    const log = readFileSync(this.sandbox.logFile(this.name, 'stdout'));
    const [text, entries] = [`"${field}":"${value}"`, []];
    for (let at = log.indexOf(text); at >= 0 && log.includes('\n', at); at = log.indexOf(text, at + 1))
      entries.push(JSON.parse(log.subarray(log.lastIndexOf('\n', at) + 1, log.indexOf('\n', at))));
    return entries;
  }

  /** All that it has written to its `stdout` or `stderr`. */
  printed(stream) {
    return readFileSync(this.sandbox.logFile(this.name, stream), 'utf8');
  }

  /** For each of the metrics, the sum of its series. */
  async metrics(...names) {
    const answer = await fetch(`${this.url}/metrics`, { headers: { authorization: `Bearer ${ADMIN_TOKEN}` } });
    const text = await answer.text();
    const valuesOf = (name) => [...text.matchAll(new RegExp(`^jsched_${name}(?:{.*})? (\\S+)$`, 'gm'))];
    return names.map((name) => valuesOf(name).reduce((total, [, value]) => total + Number(value), 0));
  }
}
