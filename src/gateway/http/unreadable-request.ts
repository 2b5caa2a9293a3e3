import { randomUUID } from 'node:crypto';
import { maxHeaderSize, STATUS_CODES } from 'node:http';
import type { Duplex } from 'node:stream';
import { Problem } from './problem';

const PROBLEMS: Record<string, Problem | undefined> = {
  HPE_INVALID_URL: new Problem(
    400,
    'invalid',
    'The URL holds a character that must be percent-encoded, such as one outside ASCII. With curl, send each value by --data-urlencode.',
  ),
  HPE_HEADER_OVERFLOW: new Problem(
    431,
    'limit',
    `The URL and the headers are over the limit of ${maxHeaderSize / 1024} KB. Send long values in the body.`,
  ),
};

/** Node refuses these before any route sees them, and Fastify would not say why. It still answers all the others. */
export function refuseUnreadable(error: NodeJS.ErrnoException, socket: Duplex): void {
  const problem = PROBLEMS[error.code ?? ''];
  if (!problem || !socket.writable) return;
  const { status, code, message: detail } = problem;
  const title = STATUS_CODES[status];
  const body = JSON.stringify({ type: 'about:blank', title, status, code, detail, requestId: randomUUID() });
  const head = [
    `HTTP/1.1 ${status} ${title}`,
    'Connection: close',
    'Content-Type: application/problem+json',
    `Content-Length: ${body.length}`,
    `X-Error: ${detail}`,
  ];
  socket.write(`${head.join('\r\n')}\r\n\r\n${body}`);
  socket.destroy();
}
