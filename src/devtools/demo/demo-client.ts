import { StartError } from '../../platform/config/settings';

export type DemoClient = <Answer>(method: string, path: string, body?: object, tenant?: string) => Promise<Answer>;

/** Calls the scheduler's API as its operator. */
export const demoClient =
  (url: string, token: string): DemoClient =>
  async <Answer>(method: string, path: string, body?: object, tenant = 'default') => {
    const headers = { authorization: `Bearer ${token}`, 'content-type': 'application/json', 'x-tenant': tenant };
    const response = await fetch(`${url}/api/v1/${path}`, { method, headers, body: JSON.stringify(body) });
    const answer = (await response.json()) as Answer & { detail?: string };
    if (!response.ok) throw new StartError(`${method} ${path}: ${answer.detail}`);
    return answer;
  };
