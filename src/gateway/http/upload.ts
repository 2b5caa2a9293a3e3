import { buffer } from 'node:stream/consumers';
import type { FastifyRequest } from 'fastify';
import { Problem } from './problem';
import { allowSlowBody } from './slow-bodies';

export const UPLOAD_TYPE = 'application/octet-stream';
/** The config of a route that reads a file itself, which it does only once its caller is known. */
export const UPLOAD = { upload: true };

const verbatimRequests = new WeakSet<FastifyRequest>();

/** The config of a route whose body is signed, and so is handed over as the bytes that came. */
export const verbatim = (mostMb: number) => ({ verbatimBytes: mostMb * 1024 * 1024 });

export const verbatimLimit = (config?: object): number | undefined =>
  config && 'verbatimBytes' in config ? Number(config.verbatimBytes) : undefined;

/** For a hook to call: the body of this request is handed over as bytes too, unless it is a multipart form. */
export function keepBody(request: FastifyRequest): void {
  verbatimRequests.add(request);
  // Otherwise it would be left unread, for a route that takes uploads.
  if (request.headers['content-type']?.toLowerCase().startsWith(UPLOAD_TYPE))
    request.headers['content-type'] = 'text/plain';
}

export const isVerbatim = (request: FastifyRequest): boolean =>
  verbatimRequests.has(request) || verbatimLimit(request.routeOptions.config) !== undefined;

/** Whether a multipart form is left unread, for the route to stream. */
export const streamsForm = (request: FastifyRequest): boolean => verbatimRequests.has(request);

function requireUpload({ headers }: FastifyRequest): void {
  if (!headers['content-type']?.toLowerCase().startsWith(UPLOAD_TYPE))
    throw new Problem(
      415,
      'invalid',
      `Send the file itself as the body, with the header "Content-Type: ${UPLOAD_TYPE}".`,
    );
}

/** The body as it arrives. If its reader gives up, the connection stays open for the answer. */
export function streamUpload(request: FastifyRequest): AsyncIterable<Buffer> {
  requireUpload(request);
  allowSlowBody(request.raw);
  return (async function* () {
    try {
      yield* request.raw.iterator({ destroyOnReturn: false }) as AsyncIterable<Buffer>;
    } catch {
      throw Problem.field('body', 'broke off before its end');
    }
  })();
}

export function readUpload(request: FastifyRequest, mostMb: number): Promise<Buffer> {
  const { headers, raw } = request;
  requireUpload(request);
  if (!headers['content-length']) throw new Problem(411, 'invalid', 'Send the header Content-Length.');
  if (Number(headers['content-length']) > mostMb * 1024 * 1024)
    throw new Problem(413, 'limit', `The file is over the limit of ${mostMb} MB.`);
  return buffer(raw);
}
