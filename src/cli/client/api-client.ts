import type { IncomingMessage } from 'node:http';
import { text } from 'node:stream/consumers';
import { setTimeout as delay } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import type { Page } from '../../gateway/http/paging';
import { EXIT, Failure } from '../../platform/commands/failure';
import { Program } from '../program';
import { Output } from '../terminal/output';
import { failureFromResponse, notScheduler } from './api-error';
import { Connection, fitsHeader, type Payload } from './connection';

type Query = Record<string, string | number | string[] | undefined>;

export interface ApiRequest extends Payload {
  query?: Query;
  /** Overrides `--tenant`. Empty for the token's own tenant. */
  tenant?: string;
  idempotencyKey?: string;
  /** Saves only if the resource still has this etag, or with null only if it doesn't exist. */
  etag?: string | null;
  /** For how many seconds to retry while the scheduler is unavailable. Only for a request that is safe to repeat. */
  retryFor?: number;
}

const PAGE_SIZE = 1000;
/** For how long any request is retried after a 429, which means that it had no effect. */
const THROTTLED_SECONDS = 5;
/** The exit codes of failures that are worth a retry. */
const RETRYABLE: number[] = [EXIT.unavailable, EXIT.backlogFull];

/** A path whose values are escaped, as route`/jobs/${name}`. */
export function route(parts: TemplateStringsArray, ...values: (string | number)[]): string {
  if (values.some((value) => !String(value).trim())) throw new Failure('A name or an id is empty.');
  return String.raw({ raw: parts }, ...values.map(encodeURIComponent));
}

function queryText(query: Query = {}): string {
  const pairs = Object.entries(query).flatMap(([name, values]) =>
    [values ?? []].flat().map((value) => `${name}=${encodeURIComponent(value)}`),
  );
  return pairs.length > 0 ? `?${pairs.join('&')}` : '';
}

/** The client of the REST API at JSCHED_URL, with JSCHED_TOKEN. Every error is thrown as a `Failure`. */
@Injectable()
export class ApiClient {
  private connection?: Connection;

  constructor(
    private readonly program: Program,
    private readonly output: Output,
  ) {}

  /** The tenant that `--tenant` names. */
  get tenant(): string | undefined {
    return this.program.tenant;
  }

  get = <Result>(path: string, request?: ApiRequest) => this.send<Result>('GET', path, request);
  post = <Result>(path: string, request?: ApiRequest) => this.send<Result>('POST', path, request);
  put = <Result>(path: string, request?: ApiRequest) => this.send<Result>('PUT', path, request);
  delete = <Result>(path: string, request?: ApiRequest) => this.send<Result>('DELETE', path, request);

  /** Reads page after page, up to `limit` items. */
  async list<Wanted extends Page<unknown>>(
    path: string,
    query: Query = {},
    limit = Infinity,
    retryFor?: number,
  ): Promise<Page<Wanted['items'][number]>> {
    const items: Wanted['items'][number][] = [];
    let nextCursor: string | null = null;
    do {
      const paging: Query = { limit: Math.min(PAGE_SIZE, limit - items.length), cursor: nextCursor ?? undefined };
      const page = await this.get<Wanted>(path, { query: { ...query, ...paging }, retryFor });
      items.push(...page.items);
      nextCursor = page.nextCursor;
    } while (nextCursor && items.length < limit);
    return { items, nextCursor };
  }

  /**
   * Sends a request, with retries. `read` consumes a successful response. If the body breaks off, that counts as no
   * response.
   */
  async exchange<Result>(
    method: string,
    path: string,
    request: ApiRequest,
    read: (response: IncomingMessage) => Promise<Result>,
  ): Promise<Result> {
    const connection = (this.connection ??= new Connection(process.env));
    const headers = this.headersOf(request);
    let firstFailedAt: number | undefined;
    for (let tries = 0; ; tries++) {
      let response: IncomingMessage | undefined;
      let failure: Failure;
      try {
        response = await connection.open(method, path + queryText(request.query), headers, request);
        if (Number(response.statusCode) < 300) return await read(response);
        failure = await failureFromResponse(response, connection.url.origin);
      } catch (error) {
        if (error instanceof Failure) throw error;
        const { message, code } = error as NodeJS.ErrnoException;
        const sentence = `The scheduler at ${connection.url.origin} does not answer (${message || code}).`;
        failure = new Failure(`${sentence} Is it running, and is JSCHED_URL right?`, EXIT.unavailable);
      }
      firstFailedAt ??= performance.now();
      const retrySeconds = request.retryFor ?? (response?.statusCode === 429 ? THROTTLED_SECONDS : 0);
      const pauseMs = Number(response?.headers['retry-after']) * 1000 || Math.min(200 * 2 ** tries, 2000);
      if (!RETRYABLE.includes(failure.exitCode) || performance.now() + pauseMs > firstFailedAt + retrySeconds * 1000)
        throw failure;
      if (tries === 0 && request.retryFor) this.output.note(`${failure.message} Trying again for ${retrySeconds} s.`);
      // The jitter keeps clients that were refused together from retrying together.
      await delay(pauseMs * (1 + Math.random() / 5));
    }
  }

  private send<Result>(method: string, path: string, request: ApiRequest = {}): Promise<Result> {
    return this.exchange(method, path, request, async (response) => {
      const body = await text(response);
      if (response.statusCode === 204) return undefined;
      const type = response.headers['content-type'] ?? 'no content type';
      if (!type.includes('json')) throw notScheduler(String(this.connection?.url.origin), type);
      return JSON.parse(body);
    });
  }

  private headersOf({ tenant = this.tenant, idempotencyKey, etag }: ApiRequest) {
    if (tenant && !fitsHeader(tenant))
      throw new Failure(`There is no tenant "${tenant}": a tenant's name is ASCII.`, EXIT.notFound);
    return {
      ...(tenant && { 'x-tenant': tenant }),
      ...(etag && { 'if-match': `"${etag}"` }),
      ...(etag === null && { 'if-none-match': '*' }),
      ...(idempotencyKey && {
        'idempotency-key': fitsHeader(idempotencyKey) ? idempotencyKey : encodeURI(idempotencyKey),
      }),
    };
  }
}
