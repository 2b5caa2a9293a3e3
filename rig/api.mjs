import { request } from 'undici';

export const ADMIN_TOKEN = 'admin-token-for-tests';

/** One request to one instance. Never throws: without an answer `status` is 0, and `sent` says if it may have arrived. */
export async function call(origin, method, path, { body, headers, timeoutMs } = {}) {
  const sentAt = Date.now();
  try {
    const answer = await request(`${origin}${path}`, {
      method,
      headers: {
        authorization: `Bearer ${ADMIN_TOKEN}`,
        ...(body && { 'content-type': 'application/json' }),
        ...headers,
      },
      body: typeof body === 'object' ? JSON.stringify(body) : body,
      signal: timeoutMs && AbortSignal.timeout(timeoutMs),
    });
    const text = await answer.body.text();
    return {
      sentAt,
      answeredAt: Date.now(),
      status: answer.statusCode,
      retryAfter: answer.headers['retry-after'],
      body: text ? JSON.parse(text) : {},
    };
  } catch (error) {
    return { sentAt, answeredAt: Date.now(), status: 0, sent: error.code !== 'ECONNREFUSED', body: {} };
  }
}

/** The body of an answer that must be a success. */
export function bodyOf({ status, body }, asked) {
  if (status === 0 || status >= 300) throw new Error(`${asked}: ${status ? `${status} ${body.detail}` : 'no answer'}`);
  return body;
}

/** Gives a function that calls the API as the admin, and throws unless that succeeds. Paths are below /api/v1, except /jenkins/. */
export const apiAt = (origin) => async (method, path, body, tenant) => {
  const address = path.startsWith('/jenkins/') ? path : `/api/v1${path}`;
  const answer = await call(origin, method, address, { body, headers: tenant && { 'x-tenant': tenant } });
  return bodyOf(answer, `${method} ${path}`);
};

/** What the API needs to know of a simulated Jenkins to register it. */
export const accessTo = ({ url, token }) => ({ url, username: 'admin', apiToken: token });
