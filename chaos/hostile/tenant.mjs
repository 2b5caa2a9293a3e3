import { createHmac, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { request } from 'undici';
import { call } from '../rig/api.mjs';
import { until, within } from '../wait.mjs';

export const NAME = 'hostile';
const PUSH_SECRET = 'a-secret-for-hostile-pushes';
const PATIENCE_MS = 20_000;

async function listen(handle) {
  const server = createServer(handle).listen(0, '127.0.0.1');
  await once(server, 'listening');
  return `http://127.0.0.1:${server.address().port}`;
}

/** A tenant with an admin's token, a receiver of webhooks, and a controller whose answers it can change. */
export class Tenant {
  /** Of all answers since it was last emptied. 0 is no answer. */
  statuses = [];
  /** Gets a path and the controller's answer, and may return `{status, body}` in its place. */
  tamper;
  #turn = 0;
  #jobs = 0;

  static async create({ dist, urls, sharesWith, databasePid }) {
    const tenant = Object.assign(new Tenant(), { urls, databasePid });
    const operate = async (method, path, body) => {
      const headers = { 'x-tenant': path === `/tenants/${NAME}` ? 'default' : NAME };
      const answer = await call(urls[0], method, `/api/v1${path}`, { body, headers });
      if (answer.status === 0 || answer.status >= 300) throw new Error(`${method} ${path}: ${answer.body.detail}`);
      return answer.body;
    };
    const { SimulatedJenkins } = createRequire(import.meta.url)(join(dist, 'simulator'));
    const jenkins = await SimulatedJenkins.start({ executors: 4 });
    const url = await listen((incoming, outgoing) =>
      tenant.#relay(jenkins.url, incoming, outgoing).catch(() => outgoing.destroy()),
    );
    tenant.receiver = await listen((incoming, outgoing) => incoming.resume().on('end', () => outgoing.end()));
    await operate('PUT', `/tenants/${NAME}`, {});
    await operate('PUT', `/controllers/${NAME}`, {
      url,
      username: 'admin',
      apiToken: jenkins.token,
      tenants: [NAME, ...sharesWith],
      capabilities: { labels: [NAME] },
    });
    await operate('POST', '/push-secret', { secret: PUSH_SECRET });
    tenant.token = (await operate('POST', '/tokens', { name: NAME, role: 'admin' })).token;
    await until('its controller to be up', async () => (await tenant.controller()).state === 'up');
    return tenant;
  }

  async #relay(target, incoming, outgoing) {
    const { method, url, headers } = incoming;
    const answer = await request(target + url, { method, headers, body: await buffer(incoming) });
    const original = await buffer(answer.body);
    const { status = answer.statusCode, body = original } = this.tamper?.(url.split('?')[0], original) ?? {};
    const { 'content-length': _length, 'transfer-encoding': _coding, ...kept } = answer.headers;
    outgoing.writeHead(status, kept).end(body);
  }

  get url() {
    return this.urls[this.#turn++ % this.urls.length];
  }

  async send(method, path, body, headers) {
    const answer = await call(this.url, method, `/api/v1${path}`, {
      body,
      headers: { authorization: `Bearer ${this.token}`, ...headers },
      timeoutMs: 60_000,
    });
    this.statuses.push(answer.status);
    return answer;
  }

  async controller() {
    return (await this.send('GET', `/controllers/${NAME}`)).body;
  }

  /** Saves a job, by default a new one. The answer has its `job`. */
  async save(configXml, policy = {}, job = `${NAME}-${++this.#jobs}`) {
    return { ...(await this.send('PUT', `/jobs/${job}`, { configXml, ...policy })), job };
  }

  submit({ job }, rest) {
    return this.send('POST', '/builds', { job, ...rest });
  }

  /** The build once it is as wanted, or as it last was. */
  async follow({ body: { id } }, isWanted = ({ finishedAt }) => finishedAt) {
    let build = {};
    if (id)
      await within(PATIENCE_MS, async () => isWanted((build = (await this.send('GET', `/builds/${id}`)).body)), 250);
    return build;
  }

  push(payload) {
    const body = JSON.stringify(payload);
    return this.send('POST', `/pushes/${NAME}`, body, {
      'x-github-event': 'push',
      'x-github-delivery': randomUUID(),
      'x-hub-signature-256': `sha256=${createHmac('sha256', PUSH_SECRET).update(body).digest('hex')}`,
    });
  }

  /** Gives the number of builds that are still open afterwards. */
  async cancelAll() {
    const open = 'queued,starting,running';
    let left = Infinity;
    const isDone = async () => {
      await this.send('POST', '/builds/cancel', { all: true, status: open.split(',') });
      left = (await this.send('GET', `/builds?status=${open}`)).body.items.length;
      return left === 0;
    };
    await within(60_000, isDone, 500);
    return left;
  }
}
