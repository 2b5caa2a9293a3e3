import { request } from 'undici';

export const ADMIN_TOKEN = 'admin-token-for-chaos';

/** One request to one instance. Never throws: without an answer `status` is 0, and `sent` says if it may have arrived. */
export async function call(origin, method, path, { body, headers, timeoutMs = 10_000 } = {}) {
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
      signal: AbortSignal.timeout(timeoutMs),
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
