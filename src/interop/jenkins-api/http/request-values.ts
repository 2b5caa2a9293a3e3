import { MIMEType } from 'node:util';
import type { FastifyRequest } from 'fastify';
import { checkStorable } from '../../../gateway/http/json-body';
import { Problem } from '../../../gateway/http/problem';
import { type FilePart, MAX_FIELDS, partsOf, tooManyFields } from './multipart';

/** Reads a form's file, or leaves it. `before` has the values that have come so far. */
export type FileReader = (file: FilePart, before: RequestValues) => Promise<void>;

/** Stands for a file among the values. */
const FILE = Symbol('file');

export const sendsXml = ({ headers }: FastifyRequest): boolean =>
  /^(application|text)\/xml/i.test(headers['content-type'] ?? '');

/** The body as text, in the charset that its Content-Type names, or else in UTF-8. */
export function bodyText({ body, headers }: FastifyRequest): string {
  let text: string;
  try {
    const charset = new MIMEType(headers['content-type'] ?? 'text/xml').params.get('charset') ?? 'utf-8';
    text = new TextDecoder(charset, { fatal: true }).decode(body as Buffer | undefined);
  } catch {
    throw Problem.field('body', 'is not UTF-8, nor in a charset that Content-Type names; save or send it as UTF-8');
  }
  checkStorable(text);
  return text;
}

function plainFormOf({ body, headers }: FastifyRequest): Iterable<[string, string]> {
  if (!Buffer.isBuffer(body) || !/^application\/x-www-form-urlencoded/i.test(headers['content-type'] ?? '')) return [];
  const text = body.toString();
  // Parsing a form of 2 MB of tiny fields would hold up every other request, and some routes need no token.
  if (text.split('&', MAX_FIELDS + 2).length > MAX_FIELDS + 1) throw tooManyFields();
  return new URLSearchParams(text);
}

const sendsMultipart = ({ headers }: FastifyRequest) =>
  /^multipart\/form-data/i.test(headers['content-type'] ?? '') &&
  Boolean(Number(headers['content-length']) || headers['transfer-encoding']);

/** The values in a request's query and form, which Jenkins doesn't tell apart. */
export class RequestValues {
  private readonly given = new Map<string, unknown[]>();

  static async of(request: FastifyRequest, readFile?: FileReader): Promise<RequestValues> {
    const values = new RequestValues();
    for (const [name, value] of [...new URLSearchParams(/\?.*/s.exec(request.url)?.[0]), ...plainFormOf(request)])
      values.add(name, value);
    if (!sendsMultipart(request)) return values;
    for await (const part of partsOf(request)) {
      if ('text' in part) values.add(part.field, part.text);
      else if (part.path && readFile) await readFile(part, values);
      else values.add(part.field, part.path && FILE);
    }
    return values;
  }

  get names(): string[] {
    return [...this.given.keys()];
  }

  get(name: string): string | undefined {
    const [value, ...more] = this.given.get(name) ?? [];
    if (value === undefined) return undefined;
    const refuse = (message: string) => Problem.field(name.slice(0, 255), message);
    if (typeof value !== 'string') throw refuse('is a file, and must be text');
    if (more.some((other) => other !== value)) throw refuse('is given twice, with different values');
    if (value.includes('\uFFFD')) throw refuse('is not UTF-8; send it as that');
    checkStorable(value, [name]);
    return value;
  }

  required(name: string): string {
    const value = this.get(name);
    if (!value) throw Problem.field(name, 'is required');
    return value;
  }

  private add(name: string, value: unknown): void {
    this.given.set(name, [...(this.given.get(name) ?? []), value]);
  }
}
