import type { Readable } from 'node:stream';
import type { FastifyReply } from 'fastify';
import { type ArtifactDownload, fileNameOf } from './artifacts.service';

/** RFC 8187, which leaves fewer characters as they are than a URL does. */
const attachment = (name: string) =>
  `attachment; filename*=UTF-8''${encodeURIComponent(name).replace(/['()*]/g, (it) => `%${it.charCodeAt(0).toString(16)}`)}`;

/** Sets the headers of a download, and gives its body. */
export function prepareDownload(reply: FastifyReply, path: string, { body, size, sha256 }: ArtifactDownload): Readable {
  void reply.type('application/octet-stream').headers({
    'content-disposition': attachment(fileNameOf(path)),
    ...(size !== undefined && { 'content-length': size }),
    // RFC 9530.
    ...(sha256 && { 'repr-digest': `sha-256=:${Buffer.from(sha256, 'hex').toString('base64')}:` }),
  });
  return body;
}
