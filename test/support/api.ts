import request from 'supertest';
import { accessTo } from '../../rig/api.mjs';
import { SimulatedJenkins, type SimulatorOptions } from '../../src/devtools/simulator';
import { onCleanup } from './cleanup';
import { until } from './until';

export async function startJenkins(options: SimulatorOptions = {}) {
  const jenkins = await SimulatedJenkins.start(options);
  onCleanup(() => jenkins.close());
  return jenkins;
}

export { accessTo };

/** Fails with the problem's own words. */
export function bodyOf(response: request.Response, status = 200) {
  expect([response.status, response.body.detail]).toEqual([status, undefined]);
  return response.body;
}

/** The REST API as one token sees it, with supertest's assertions. Paths are below /api/v1, except /metrics. */
export class Api {
  constructor(
    readonly url: string,
    readonly token: string,
  ) {}

  send(method: string, path: string, body?: object | string) {
    const address = path === '/metrics' ? path : `/api/v1${path}`;
    return request(this.url)[method](address).auth(this.token, { type: 'bearer' }).send(body) as request.Test;
  }

  get = (path: string) => this.send('get', path);
  delete = (path: string) => this.send('delete', path);
  post = (path: string, body?: object | string) => this.send('post', path, body);
  put = (path: string, body?: object | string) => this.send('put', path, body);
  read = async (path: string) => bodyOf(await this.get(path));

  /** Starts a simulated Jenkins and registers it. */
  async addController(name: string, { capabilities, ...options }: SimulatorOptions & { capabilities?: object } = {}) {
    const jenkins = await startJenkins(options);
    bodyOf(await this.put(`/controllers/${encodeURIComponent(name)}`, { ...accessTo(jenkins), capabilities }));
    return jenkins;
  }

  async saveJob(name: string, configXml: string, policy: object = {}) {
    return bodyOf(await this.put(`/jobs/${encodeURIComponent(name)}`, { configXml, ...policy }));
  }

  async submit(job: string, rest: object = {}) {
    return bodyOf(await this.post('/builds', { job, ...rest }), 202);
  }

  /** Waits until the build matches. */
  reaches({ id }: { id: number }, expected: object) {
    let build;
    return until(async () => {
      build = await this.read(`/builds/${id}`);
      expect(build).toMatchObject(expected);
      return build;
    }).catch((error) => {
      throw new Error(`The build stayed as ${JSON.stringify(build)}`, { cause: error });
    });
  }

  running = (build: { id: number }) => this.reaches(build, { status: 'running' });
  ended = (build: { id: number }) => this.reaches(build, { finishedAt: expect.any(String) });
  run = async (job: string, rest: object = {}) => this.ended(await this.submit(job, rest));
  log = async ({ id }: { id: number }) => (await this.get(`/builds/${id}/log`).expect(200)).text;

  cancel = async (build: { id: number }) => this.ended(bodyOf(await this.post(`/builds/${build.id}/cancel`)));
  waitsFor = (build: { id: number }, reason: string) => this.reaches(build, { status: 'queued', waiting: { reason } });
  why = ({ id }: { id: number }) => this.read(`/builds/${id}/why`);

  controllerIs(name: string, expected: object) {
    return until(async () => {
      const controller = await this.read(`/controllers/${encodeURIComponent(name)}`);
      expect(controller).toMatchObject(expected);
      return controller;
    });
  }

  /** Makes the tenant if need be, and a token in it. The tenant shares, unless `settings` say otherwise. */
  async as(tenant: string, role: string, settings: object = {}) {
    bodyOf(await this.put(`/tenants/${tenant}`, { shared: true, ...settings }));
    const { token } = bodyOf(await this.post('/tokens', { name: role, role }).set('x-tenant', tenant), 201);
    return new Api(this.url, token);
  }
}
