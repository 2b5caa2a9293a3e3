import { request as httpRequest } from 'node:http';
import { request as httpsRequest } from 'node:https';
import { isIP, type Socket } from 'node:net';
import { bareHost, hostInUrl } from './hosts';

const TIMEOUT_MS = 5000;

/** Tenants read its message, so that names neither the proxy nor the destination. */
export class TunnelFailed extends Error {
  constructor(
    message: string,
    /** The proxy's answer, if it gave one. */
    readonly status?: number,
  ) {
    super(message);
  }
}

/** A connection to the host through an HTTP proxy. */
export function openTunnel(proxy: URL, host: string, port: number): Promise<Socket> {
  const [target, proxyHost] = [`${hostInUrl(host)}:${port}`, bareHost(proxy.hostname)];
  const login = proxy.username && Buffer.from(decodeURIComponent(`${proxy.username}:${proxy.password}`));
  const request = (proxy.protocol === 'https:' ? httpsRequest : httpRequest)({
    host: proxyHost,
    port: proxy.port,
    // Node would check the proxy's certificate against the Host header.
    servername: isIP(proxyHost) ? '' : proxyHost,
    agent: false,
    method: 'CONNECT',
    path: target,
    headers: { host: target, ...(login && { 'proxy-authorization': `Basic ${login.toString('base64')}` }) },
  });
  const late = () => request.destroy(new TunnelFailed(`the proxy opened no tunnel within ${TIMEOUT_MS / 1000} s`));
  const timer = setTimeout(late, TIMEOUT_MS);
  return new Promise<Socket>((resolve, reject) => {
    request.on('error', (error: NodeJS.ErrnoException) =>
      reject(error instanceof TunnelFailed ? error : new TunnelFailed(`the proxy can't be reached: ${error.code}`)),
    );
    request.on('connect', ({ statusCode = 0 }, socket, head) => {
      socket.on('error', () => undefined);
      if (statusCode >= 300) {
        socket.destroy();
        return reject(new TunnelFailed(`the proxy answered HTTP ${statusCode} for port ${port}`, statusCode));
      }
      // A mail server speaks first.
      if (head.length > 0) socket.unshift(head);
      resolve(socket.setNoDelay());
    });
    request.end();
  }).finally(() => clearTimeout(timer));
}
