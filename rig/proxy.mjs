import { once } from 'node:events';
import { request as send } from 'node:http';
import { request as sendOverTls } from 'node:https';
import { pipeline } from 'node:stream/promises';
import { startHttpServer } from './net.mjs';

/**
 * An HTTP proxy in front of the server at `origin`. It waits for `before(request, response)` and passes the request on,
 * then waits for `after(request, response, answer)` and passes the answer back. A hook may write the response
 * itself, and then the proxy does no more.
 */
export function startProxy(origin, { before, after }) {
  async function forward(request, response) {
    await before?.(request, response);
    if (response.headersSent) return;
    const { url, method, headers } = request;
    const onward = (origin.startsWith('https:') ? sendOverTls : send)(origin + url, { method, headers });
    const [answer] = await once(request.pipe(onward.on('error', () => response.destroy())), 'response');
    await after?.(request, response, answer);
    if (response.headersSent || response.destroyed) answer.resume();
    else await pipeline(answer, response.writeHead(answer.statusCode, answer.headers));
  }
  return startHttpServer((request, response) => void forward(request, response).catch(() => response.destroy()));
}

/** For `after`: answers with the headers of the server's answer, and another body. */
export function replaceBody(response, answer, body, status = answer.statusCode) {
  const { 'content-length': _length, 'transfer-encoding': _coding, ...headers } = answer.headers;
  response.writeHead(status, headers).end(body);
}
