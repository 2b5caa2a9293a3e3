import { createHmac, randomUUID } from 'node:crypto';
import { buffer } from 'node:stream/consumers';
import { accessTo, apiAt, call } from '../../rig/api.mjs';
import { startHttpServer } from '../../rig/net.mjs';
import { replaceBody, startProxy } from '../../rig/proxy.mjs';
import { SimulatedJenkins } from '../../rig/simulator.mjs';
import { waitFor, within } from '../../rig/wait.mjs';

export const NAME = 'hostile';
const PUSH_SECRET = 'a-secret-for-hostile-pushes';
const FOLLOW_TIMEOUT_MS = 20_000;

/** A tenant with an admin's token, a receiver of webhooks, and a controller whose answers it can change. */
export class Tenant {
  /** Of all answers since it was last emptied. 0 is no answer. */
  statuses = [];
  /** Gets a path and the controller's answer, and may return `{status, body}` in its place. */
  tamper;
  #turn = 0;
  #jobs = 0;

  static async create({ urls, sharesWith, databasePid }) {
    const tenant = Object.assign(new Tenant(), { urls, databasePid });
    const api = apiAt(urls[0]);
    const operate = (method, path, body) => api(method, path, body, NAME);
    const jenkins = await SimulatedJenkins.start({ executors: 4 });
    const { url } = await startProxy(jenkins.url, { after: (...exchange) => tenant.#tamperWith(...exchange) });
    tenant.receiver = (
      await startHttpServer((request, response) => request.resume().on('end', () => response.end()))
    ).url;
    await api('PUT', `/tenants/${NAME}`, {});
    await operate('PUT', `/controllers/${NAME}`, {
      ...accessTo({ url, token: jenkins.token }),
      tenants: [NAME, ...sharesWith],
      capabilities: { labels: [NAME] },
    });
    await operate('POST', '/push-secret', { secret: PUSH_SECRET });
    tenant.token = (await operate('POST', '/tokens', { name: NAME, role: 'admin' })).token;
    await waitFor('its controller to be up', async () => (await tenant.controller()).state === 'up');
    return tenant;
  }

  async #tamperWith({ url }, response, answer) {
    const original = await buffer(answer);
    const { status, body = original } = this.tamper?.(url.split('?')[0], original) || {};
    replaceBody(response, answer, body, status);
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
      await within(
        FOLLOW_TIMEOUT_MS,
        async () => isWanted((build = (await this.send('GET', `/builds/${id}`)).body)),
        250,
      );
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
