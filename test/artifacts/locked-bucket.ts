import { createHash } from 'node:crypto';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { buffer } from 'node:stream/consumers';

/** The part of S3 that storing a file needs. As a bucket with Object Lock does, it refuses a write without a checksum. */
export function lockedBucket() {
  const objects = new Map<string, Buffer[]>();
  /** The access key and the session token of each request. */
  const signers = new Set<string>();

  async function handle(request: IncomingMessage, response: ServerResponse) {
    const { method, headers } = request;
    const { pathname: key, searchParams: query } = new URL(request.url, 'http://s3.test');
    const body = await buffer(request);
    const refuse = (status: number, code: string) =>
      response.writeHead(status).end(`<Error><Code>${code}</Code></Error>`);
    signers.add(
      [/Credential=(\w+)/.exec(headers.authorization)?.[1], headers['x-amz-security-token']].join(' ').trim(),
    );
    if (method === 'PUT') {
      if (headers['content-md5'] !== createHash('md5').update(body).digest('base64'))
        return refuse(400, 'InvalidRequest');
      objects.set(key, Object.assign(objects.get(key) ?? [], { [Number(query.get('partNumber') ?? 1) - 1]: body }));
      return response.setHeader('etag', '"part"').end();
    }
    if (method === 'POST' || query.has('uploads')) return response.end('<Result><UploadId>1</UploadId></Result>');
    if (!objects.has(key)) return refuse(404, 'NoSuchKey');
    const whole = Buffer.concat(objects.get(key));
    return response.setHeader('content-length', whole.length).end(whole);
  }

  return {
    objects,
    signers,
    handle: (request: IncomingMessage, response: ServerResponse) =>
      void handle(request, response).catch(() => response.destroy()),
  };
}
