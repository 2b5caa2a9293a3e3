import type { LookupFunction } from 'node:net';
import { Readable } from 'node:stream';
import { StringDecoder } from 'node:string_decoder';
import { setImmediate as yieldToEventLoop } from 'node:timers/promises';
import { rootCertificates } from 'node:tls';
import { Agent, buildConnector, type Dispatcher, type FormData } from 'undici';
import { messageOf } from '../../platform/logging/log';
import { MB } from '../../platform/util/sizes';
import { CertificateError, JenkinsError } from '../jenkins-error';
import { PendingRequests } from './pending-requests';
import { jsonValueLimit, MAX_RESPONSE_MB, overResponseLimit } from './response-limits';

export interface JenkinsAccess {
  /** Without a last slash. */
  url: string;
  username: string;
  /** An API token or a password. */
  secret: string;
  caCertificate: string | null;
  /** Called before each POST. It may throw to keep the request from being sent. */
  beforePost?: () => void;
  /** Replaces the system's DNS look-up. It must return all addresses of a name. */
  lookup?: LookupFunction;
}

/**
 * Each pool has its own connections, so that no poll or trigger queues behind a long response, and no upload behind the
 * downloads that wait to feed it.
 */
type ConnectionPool = 'control' | 'logs' | 'downloads' | 'uploads';

export interface JenkinsRequest {
  pool?: ConnectionPool;
  method?: 'GET' | 'POST';
  form?: [string, string][];
  xml?: string;
  multipart?: FormData;
  /** A body that Jenkins hands on unread. A stream is sent once, so it needs a crumb that is still good. */
  bytes?: string | Readable;
  /** A body that is made as it is sent. `open` is called again if the request is repeated. */
  stream?: { type: string; open: () => AsyncIterable<Buffer | string> };
  accept?: string;
  timeoutMs?: number;
  /** A POST that is as safe to abort or repeat as a read. */
  repeatable?: boolean;
  /** A repeatable POST that Jenkins holds until it has news, so that a late answer is no sign of a lost one. */
  held?: boolean;
  /** Statuses besides 2xx that the caller deals with. */
  expect?: number[];
  /** Leaves out the cookie of our HTTP session, so that Jenkins may set a new one. */
  withoutCookie?: boolean;
}

export type JenkinsResponse = Dispatcher.ResponseData;

const DEFAULT_TIMEOUT_MS = 15_000;
const CONNECT_TIMEOUT_MS = 5000;
/** The most that is read of an error page, of which only a few words are needed. */
const MAX_PAGE_MB = 1;

export const responseHeader = (response: JenkinsResponse, name: string): string | undefined =>
  [response.headers[name]].flat()[0];

const hasJenkinsHeader = (response: JenkinsResponse) => Boolean(responseHeader(response, 'x-jenkins'));

/** Node's and OpenSSL's codes for a certificate that is self-signed, expired, for another name, and so on. */
const CERTIFICATE_CODE = /CERT|^UNABLE_TO_VERIFY_LEAF_SIGNATURE$|^INVALID_(CA|PURPOSE)$/;

function connectError(error: NodeJS.ErrnoException): JenkinsError {
  if (error.code === 'ECONNREFUSED') return new JenkinsError('refused', 'connection refused');
  const message = messageOf(error);
  return CERTIFICATE_CODE.test(error.code ?? '')
    ? new CertificateError(message)
    : new JenkinsError('unconnected', message);
}

const unanswered = (error: unknown) =>
  error instanceof JenkinsError ? error : new JenkinsError('unanswered', `no answer (${messageOf(error)})`);

/** The body, piece by piece, with a broken connection as a `JenkinsError`. */
export async function* responseBytes(response: JenkinsResponse): AsyncGenerator<Buffer> {
  try {
    yield* response.body as AsyncIterable<Buffer>;
  } catch (error) {
    throw unanswered(error);
  }
}

/** Reads a body of up to `mostMb` as text. `check` is called with each piece as it arrives. */
export async function responseText(
  response: JenkinsResponse,
  mostMb = 8,
  check?: (piece: Buffer) => void,
): Promise<string> {
  const decoder = new StringDecoder();
  let [text, size] = ['', 0];
  for await (const piece of responseBytes(response)) {
    size += piece.length;
    if (size > mostMb * MB) throw overResponseLimit(mostMb, 'MB');
    check?.(piece);
    text += decoder.write(piece);
    // Lets other work run: Node would read megabytes from a fast connection before it turns to any other.
    if (size > MB) await yieldToEventLoop();
  }
  return text + decoder.end();
}

/** The error for an unexpected status. It never quotes the page, which may show what was sent. */
function statusError(response: JenkinsResponse, page: string, isKnownAsJenkins = false): JenkinsError {
  const permission = /is missing the (\w+)(?:\/|&#0?47;|&#x2f;)(\w+) permission/i.exec(page);
  const starting = /Jenkins is (getting ready to work|restarting)|is missing its descriptor/.test(page);
  const explanation = responseHeader(response, 'x-error') ?? (starting ? 'Jenkins is starting' : undefined);
  const missingPermission = permission?.slice(1).join('/');
  const why = missingPermission ? `the user lacks the ${missingPermission} permission` : explanation;
  const fromJenkins = starting || isKnownAsJenkins || hasJenkinsHeader(response);
  const error = new JenkinsError(
    'status',
    `HTTP ${response.statusCode}${why ? `: ${why}` : ''}`,
    response.statusCode,
    fromJenkins,
    starting,
    Boolean(why),
  );
  return Object.assign(error, { missingPermission });
}

/** A download may take long, but not to begin. A streamed body may too, but not stall. */
function headersTimeoutOf({ method = 'GET', stream }: JenkinsRequest, timeoutMs: number): number {
  if (stream) return 4 * DEFAULT_TIMEOUT_MS;
  return method === 'GET' && timeoutMs > 4 * DEFAULT_TIMEOUT_MS ? DEFAULT_TIMEOUT_MS : timeoutMs;
}

/** Requests to one controller. Follows no redirect, and repeats a POST only after Jenkins refused its crumb. */
export class JenkinsHttp {
  readonly pendingRequests = new PendingRequests();
  /** The version that Jenkins named last. */
  version?: string;
  private readonly agents: Record<ConnectionPool, Agent>;
  private readonly origin: string;
  private readonly contextPath: string;
  private readonly authorization: string;
  private readonly beforePost?: () => void;
  /**
   * The crumb and its cookie, as headers. Only a login by password needs them, and they expire with the HTTP session.
   */
  private crumb: Record<string, string> = {};

  constructor(access: JenkinsAccess) {
    this.beforePost = access.beforePost;
    const url = new URL(access.url);
    this.origin = url.origin;
    this.contextPath = url.pathname.replace(/\/+$/, '');
    this.authorization = `Basic ${Buffer.from(`${access.username}:${access.secret}`).toString('base64')}`;
    const ca = access.caCertificate ? [...rootCertificates, access.caCertificate] : undefined;
    const connect = buildConnector({ timeout: CONNECT_TIMEOUT_MS, ca, lookup: access.lookup, autoSelectFamily: true });
    const agent = () =>
      new Agent({
        connections: 32,
        connect: (options, done) =>
          connect(options, (error, socket) => (error ? done(connectError(error), null) : done(null, socket))),
      });
    this.agents = { control: agent(), logs: agent(), downloads: agent(), uploads: agent() };
  }

  close(): void {
    for (const agent of Object.values(this.agents)) agent.destroy().catch(() => undefined);
  }

  /** The caller must read or dump the body. */
  async send(path: string, request: JenkinsRequest = {}, isRepeat = false): Promise<JenkinsResponse> {
    if (request.method === 'POST') this.beforePost?.();
    const response = await this.sendWithTimeout(path, request);
    this.version = responseHeader(response, 'x-jenkins') ?? this.version;
    if (response.statusCode < 300 || request.expect?.includes(response.statusCode)) return response;
    const page = await responseText(response, MAX_PAGE_MB).catch(() => '');
    const error = statusError(response, page, isRepeat && response.statusCode === 404);
    if (isRepeat) throw error;
    // A 404 has no header of Jenkins before 2.421, or where a proxy shows its own page. But a proxy may also answer 404
    // while Jenkins is away. So this one counts only if Jenkins answers, and a GET then gets it again.
    if (error.status === 404 && !error.fromJenkins && (await this.isJenkinsAnswering(request.timeoutMs))) {
      if (request.method === 'POST') throw statusError(response, page, true);
      return this.send(path, request, true);
    }
    if (error.status !== 403 || !page.includes('No valid crumb')) throw error;
    await this.renewCrumb().catch(() => Promise.reject(error));
    if (typeof request.bytes === 'object') throw error;
    return this.send(path, request, true);
  }

  /** A POST of which only the status and the headers matter. */
  async post(path: string, request: JenkinsRequest = {}): Promise<JenkinsResponse> {
    const response = await this.send(path, { ...request, method: 'POST' });
    await response.body.dump().catch(() => undefined);
    return response;
  }

  /** `<path>/api/json` with only the fields in `tree`. */
  async read<T>(
    path: string,
    tree: string,
    timeoutMs?: number,
  ): Promise<{ body: T; response: JenkinsResponse; size: number }> {
    const response = await this.send(`${path}/api/json?tree=${encodeURIComponent(tree)}`, { timeoutMs });
    const text = await responseText(response, MAX_RESPONSE_MB, jsonValueLimit());
    try {
      const body: unknown = JSON.parse(text);
      if (body && typeof body === 'object') return { body: body as T, response, size: text.length };
    } catch {
      // Reported below.
    }
    throw new JenkinsError('garbled', "an answer that is not Jenkins' JSON");
  }

  /** Like `read`, with null for what doesn't exist. */
  async find<T>(path: string, tree: string): Promise<T | null> {
    return (await this.read<T>(path, tree).catch(nullIfMissing))?.body ?? null;
  }

  private async isJenkinsAnswering(timeoutMs = DEFAULT_TIMEOUT_MS): Promise<boolean> {
    const request = { timeoutMs: Math.min(timeoutMs, DEFAULT_TIMEOUT_MS) };
    const response = await this.sendWithTimeout('/api/json?tree=quietingDown', request).catch(() => null);
    await response?.body.dump().catch(() => undefined);
    return response?.statusCode === 200 && hasJenkinsHeader(response);
  }

  private async renewCrumb(): Promise<void> {
    const { body, response } = await this.read<{ crumb: string; crumbRequestField: string }>(
      '/crumbIssuer',
      'crumb,crumbRequestField',
    );
    const cookies = [response.headers['set-cookie'] ?? []].flat().map((cookie) => cookie.split(';')[0]);
    this.crumb = { [body.crumbRequestField]: body.crumb, cookie: cookies.join('; ') || (this.crumb['cookie'] ?? '') };
  }

  private sendWithTimeout(path: string, request: JenkinsRequest): Promise<JenkinsResponse> {
    const options = {
      isRead: request.method !== 'POST' || request.repeatable === true || request.held === true,
      timeoutMs: request.timeoutMs ?? DEFAULT_TIMEOUT_MS,
    };
    return this.pendingRequests
      .run((signal) => this.dispatch(path, request, signal), options, !request.held)
      .catch((error: unknown) => Promise.reject(unanswered(error)));
  }

  private dispatch(path: string, request: JenkinsRequest, signal: AbortSignal): Promise<JenkinsResponse> {
    const {
      pool = 'control',
      method = 'GET',
      form,
      xml,
      bytes,
      multipart,
      accept,
      timeoutMs = DEFAULT_TIMEOUT_MS,
    } = request;
    const streamed = request.stream && Readable.from(request.stream.open(), { objectMode: false });
    const type = bytes
      ? 'application/octet-stream'
      : xml === undefined
        ? 'application/x-www-form-urlencoded'
        : 'application/xml';
    return this.agents[pool].request({
      origin: this.origin,
      path: `${this.contextPath}${path}`,
      method,
      headers: {
        authorization: this.authorization,
        // Some answers are told apart by their words, which are otherwise in the language of the controller's machine.
        'accept-language': 'en',
        ...(!request.withoutCookie && this.crumb),
        ...(accept && { accept }),
        ...(method === 'POST' && !multipart && { 'content-type': request.stream?.type ?? `${type}; charset=utf-8` }),
      },
      body: streamed ?? multipart ?? bytes ?? xml ?? (form && new URLSearchParams(form).toString()),
      signal,
      headersTimeout: headersTimeoutOf(request, timeoutMs),
      bodyTimeout: DEFAULT_TIMEOUT_MS * 4,
    });
  }
}

/** Turns Jenkins' own 404 into null. A proxy may answer 404 while Jenkins is unavailable, and that is thrown. */
export function nullIfMissing(error: unknown): null {
  if (error instanceof JenkinsError && error.status === 404 && error.fromJenkins) return null;
  throw error;
}
