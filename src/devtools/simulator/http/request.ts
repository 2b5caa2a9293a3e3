import type { IncomingHttpHeaders, IncomingMessage } from 'node:http';
import { type Bean, render } from '../api/bean';
import { JobBeans } from '../api/job-beans';
import { type Bytes, toText } from '../bytes';
import type { SentFile } from '../config/parameters';
import { USER } from '../model/causes';
import type { Jenkins } from '../model/jenkins';
import { content, JSON_TYPE, page, redirect, type Reply, ReplyError } from './reply';

interface Part {
  name: string;
  /** Undefined unless the part is a file. */
  fileName?: string;
  bytes: Bytes;
  isUtf8: boolean;
}

/** A value in a part's header, which may be a word of RFC 2047. */
function headerValue(head: Bytes, key: string): string | undefined {
  const value = new RegExp(`; ${key}="([^"]*)"`).exec(head)?.[1];
  const encoded = /^=\?UTF-8\?B\?(.*)\?=$/i.exec(value ?? '')?.[1];
  return encoded === undefined ? value && toText(value) : Buffer.from(encoded, 'base64').toString();
}

/** A request on its way through the routes. */
export class Request {
  readonly method: string;
  readonly headers: IncomingHttpHeaders;
  readonly address: string;
  /** The path and query, as sent. */
  readonly target: string;
  readonly path: string;
  /** The query, then the fields of a form. */
  readonly parameters: URLSearchParams;
  /** A multipart form's files, by field. */
  readonly files = new Map<string, SentFile>();
  /** The decoded path below the context path. Routes take segments off its front. */
  segments: string[] = [];

  constructor(
    readonly jenkins: Jenkins,
    message: IncomingMessage,
    readonly body: Buffer,
  ) {
    this.target = message.url ?? '/';
    const [path = '/', ...query] = this.target.split('?');
    this.method = message.method ?? 'GET';
    this.headers = message.headers;
    this.address = message.socket.remoteAddress ?? '127.0.0.1';
    this.path = path;
    this.parameters = new URLSearchParams(query.join('?'));
    if (this.isForm)
      for (const [name, value] of new URLSearchParams(body.toString())) this.parameters.append(name, value);
    // A multipart form's field wins over the query, and is ISO-8859-1 unless it says otherwise.
    for (const { name, fileName, bytes, isUtf8 } of this.parts()) {
      if (fileName === undefined) this.parameters.set(name, isUtf8 ? toText(bytes) : bytes);
      else this.files.set(name, { name: fileName, bytes });
    }
  }

  get contentType(): string {
    return this.headers['content-type'] ?? '';
  }

  get isForm(): boolean {
    return this.contentType.startsWith('application/x-www-form-urlencoded');
  }

  /** What is left of the path. */
  get rest(): string {
    return this.segments.join('/');
  }

  /** The root as the client addressed it, with a last slash. */
  get base(): string {
    const { tls, contextPath } = this.jenkins.settings;
    const scheme = this.header('x-forwarded-proto') ?? (tls ? 'https' : 'http');
    return `${scheme}://${this.header('x-forwarded-host') ?? this.header('host')}${contextPath}/`;
  }

  get beans(): JobBeans {
    return new JobBeans(this.jenkins, this.base);
  }

  header(name: string): string | undefined {
    return this.headers[name]?.toString();
  }

  json(bean: Bean): Reply {
    const json = render(bean, this.parameters.get('tree'), Number(this.parameters.get('depth')) || 0);
    return { ...content(JSON_TYPE, JSON.stringify(json)), identified: true };
  }

  redirect(path: string): Reply {
    return redirect(`${this.jenkins.settings.contextPath}/${path}`);
  }

  /** Jenkins adds a missing last slash by a redirect. */
  indexPage(title: string): Reply {
    return this.path.endsWith('/') ? page(200, `${title} (simulated)`) : redirect(`${this.path}/`);
  }

  may(permission: string): boolean {
    return !this.jenkins.settings.deny.includes(permission);
  }

  require(permission: string): void {
    if (this.may(permission)) return;
    const [group, name] = permission.split('/');
    const headers = {
      'X-You-Are-Authenticated-As': USER,
      'X-Required-Permission': `hudson.model.${group === 'Overall' ? 'Hudson' : group === 'Job' ? 'Item' : group}.${name}`,
    };
    throw new ReplyError(page(403, `Access Denied ${USER} is missing the ${permission} permission`, headers));
  }

  requirePost(permission?: string): void {
    if (this.method !== 'POST') throw new ReplyError(page(405, 'This URL requires POST', { Allow: 'POST' }));
    if (permission) this.require(permission);
  }

  /** The values in the `json` field of a form of Jenkins' own pages. Throws if it isn't JSON. */
  submittedValues(): Map<string, string> | undefined {
    const json = this.parameters.get('json');
    if (!json) return undefined;
    type Field = { name: string; value?: string | boolean };
    const { parameter = [] } = JSON.parse(json) as { parameter?: Field | Field[] };
    return new Map([parameter].flat().map(({ name, value = '' }) => [name, String(value)]));
  }

  private parts(): Part[] {
    const boundary = /^multipart\/form-data.*boundary="?([^";]+)/.exec(this.contentType)?.[1];
    if (!boundary) return [];
    return this.body
      .toString('latin1')
      .split(`--${boundary}`)
      .flatMap((part) => {
        const end = part.indexOf('\r\n\r\n');
        const head = part.slice(0, Math.max(end, 0));
        const [name, fileName] = [headerValue(head, 'name'), headerValue(head, 'filename')];
        const isUtf8 = /charset=utf-8/i.test(head) || name === 'json';
        return name === undefined ? [] : { name, fileName, bytes: part.slice(end + 4, -2), isUtf8 };
      });
  }
}
