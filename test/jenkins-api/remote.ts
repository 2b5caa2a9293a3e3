import request from 'supertest';
import { startScheduler } from '../support/scheduler';
import { until } from '../support/until';

export const FOLDER = '<com.cloudbees.hudson.plugins.folder.Folder/>';

/** Jenkins' remote API at `base`, as a script calls it. Without a token it sends no credentials. */
export class Remote {
  constructor(
    readonly base: string,
    private readonly token?: string,
    private readonly user = 'robot',
  ) {}

  send(method: string, path: string) {
    const sent = request(this.base)[method](path) as request.Test;
    return this.token ? sent.auth(this.user, this.token) : sent;
  }

  get = (path: string) => this.send('get', path);
  post = (path: string) => this.send('post', path);
  postXml = (path: string, xml: string) => this.post(path).type('application/xml; charset=utf-8').send(xml);
  text = async (path: string) => (await this.get(path).buffer().expect(200)).text;

  async json(path: string, tree?: string) {
    const { status, body } = await this.get(`${path}/api/json`).query({ tree });
    expect([status, body.detail]).toEqual([200, undefined]);
    return body;
  }

  /** Returns the path of the queue item. */
  async trigger(path: string) {
    const { status, headers } = await this.post(path);
    expect([status, headers['x-error']]).toEqual([201, undefined]);
    return headers.location.slice(this.base.length, -1);
  }

  reaches(path: string, expected: object) {
    return until(async () => {
      const json = await this.json(path);
      expect(json).toMatchObject(expected);
      return json;
    });
  }
}

export const remoteOf = ({ url, token }: { url: string; token?: string }) => new Remote(`${url}/jenkins`, token);

export async function setup(settings = {}) {
  const api = await startScheduler(settings);
  return { api, remote: remoteOf(api) };
}

export function expectRefusal({ status, headers }: request.Response, expected: number, words: string) {
  expect([status, headers['x-error']]).toEqual([expected, expect.stringContaining(words)]);
}
