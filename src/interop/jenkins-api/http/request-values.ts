import { MIMEType } from 'node:util';
import type { FastifyRequest } from 'fastify';
import { checkStorable } from '../../../gateway/http/json-body';
import { Problem } from '../../../gateway/http/problem';

const FORM = /^(application\/x-www-form-urlencoded|multipart\/form-data)/i;
const MAX_FIELDS = 1000;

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

/** Parsing a form of 2 MB of tiny fields would hold up every other request, and some routes need no token. */
function checkFields(body: Buffer, type: string): void {
  const boundary = /;\s*boundary="?([^";]+)/i.exec(type)?.[1];
  const separator = /^multipart/i.test(type) ? `\r\n--${boundary ?? ''}` : '&';
  if (body.toString('latin1').split(separator, MAX_FIELDS + 2).length > MAX_FIELDS + 1)
    throw Problem.field('body', `is over the limit of ${MAX_FIELDS} fields`, 400, 'limit');
}

async function formOf({ body, headers }: FastifyRequest): Promise<[string, unknown][]> {
  const type = headers['content-type'] ?? '';
  if (!Buffer.isBuffer(body) || body.length === 0 || !FORM.test(type)) return [];
  checkFields(body, type);
  const form = await new Response(new Uint8Array(body), { headers: { 'content-type': type } }).formData().catch(() => {
    throw Problem.field('body', 'is not the form that its Content-Type announces');
  });
  return [...form];
}

/** The values in a request's query and form, which Jenkins doesn't tell apart. */
export class RequestValues {
  private readonly given = new Map<string, unknown[]>();

  private constructor(entries: [string, unknown][]) {
    for (const [name, value] of entries) {
      const values = this.given.get(name) ?? [];
      values.push(value);
      this.given.set(name, values);
    }
  }

  static async of(request: FastifyRequest): Promise<RequestValues> {
    return new RequestValues([...new URLSearchParams(/\?.*/s.exec(request.url)?.[0]), ...(await formOf(request))]);
  }

  get names(): string[] {
    return [...this.given.keys()];
  }

  get(name: string): string | undefined {
    const [value, ...more] = this.given.get(name) ?? [];
    if (value === undefined) return undefined;
    const refuse = (message: string) => Problem.field(name.slice(0, 255), message);
    if (typeof value !== 'string') throw refuse("is a file, which can't be sent with a build; pass its URL");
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
}
