import { PassThrough, type Readable } from 'node:stream';
import { Busboy, type BusboyHeaders } from '@fastify/busboy';
import type { FastifyRequest } from 'fastify';
import { Problem } from '../../../gateway/http/problem';
import { MB } from '../../../platform/util/sizes';

export const MAX_FIELDS = 1000;
/** For all of a form but its files' bytes. */
export const MAX_TEXT_BYTES = 2 * MB;

export interface FilePart {
  field: string;
  /** As it was sent, and empty where a browser's user chose no file. */
  path: string;
  bytes: Readable;
}

export const tooManyFields = (): Problem =>
  Problem.field('body', `is over the limit of ${MAX_FIELDS} fields`, 400, 'limit');
const notTheForm = () => Problem.field('body', 'is not the form that its Content-Type announces');

function parserFor({ headers }: FastifyRequest) {
  try {
    return new Busboy({
      headers: headers as BusboyHeaders,
      preservePath: true,
      isPartAFile: (_field, _type, path) => path !== undefined,
      limits: { parts: MAX_FIELDS, fieldSize: MAX_TEXT_BYTES + 1 },
    });
  } catch {
    throw notTheForm();
  }
}

/** The parts of a multipart form, as they arrive. What the caller doesn't read of a file is thrown away. */
export async function* partsOf(request: FastifyRequest): AsyncGenerator<FilePart | { field: string; text: string }> {
  const [parser, parts, files] = [parserFor(request), new PassThrough({ objectMode: true }), [] as Readable[]];
  const fail = (problem: Problem) => [parts, ...files].forEach((stream) => stream.destroy(problem));
  let room = MAX_TEXT_BYTES;
  const count = (text: string) => {
    if ((room -= Buffer.byteLength(text)) < 0)
      fail(Problem.field('body', `is over the limit of ${MAX_TEXT_BYTES / MB} MB, without its files`, 413, 'limit'));
  };
  parser.on('field', (field: string | undefined, text) => {
    parts.write({ field: field ?? '', text });
    count(field + text);
  });
  parser.on('file', (field: string | undefined, bytes, path) => {
    // Its reader gets the error, if it has one.
    files.push(bytes.on('error', () => undefined));
    parts.write({ field: field ?? '', path, bytes });
    count(field + path);
  });
  parser.on('partsLimit', () => fail(tooManyFields()));
  parser.on('error', () => fail(notTheForm()));
  parser.on('finish', () => parts.end());
  const { raw } = request;
  const checkWhole = () => raw.readableEnded || fail(notTheForm());
  if (raw.destroyed) throw notTheForm();
  raw.once('close', checkWhole).pipe(parser);
  try {
    for await (const part of parts as AsyncIterable<FilePart | { field: string; text: string }>) {
      yield part;
      if ('bytes' in part) part.bytes.resume();
    }
  } finally {
    raw.off('close', checkWhole).unpipe(parser).resume();
  }
}
