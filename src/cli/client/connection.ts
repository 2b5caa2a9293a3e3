import { createReadStream } from 'node:fs';
import { type ClientRequest, type IncomingMessage, type OutgoingHttpHeaders, request as http } from 'node:http';
import { request as https } from 'node:https';
import { EXIT, Failure } from '../../platform/commands/failure';
import { unreadableFile } from '../../platform/commands/files';

const DEFAULT_URL = 'http://127.0.0.1:3000';
/** How long a connection may be silent. It is longer than any long poll that the CLI asks for. */
const IDLE_TIMEOUT_MS = 30_000;
/**
 * For requests that wait for a controller: longer than the scheduler waits for a script console or an update center.
 */
export const CONTROLLER_REQUEST_TIMEOUT_MS = 300_000;

export const fitsHeader = (text: string): boolean => /^[ -~]+$/.test(text);

/** The scheduler's address, with neither a user nor the API's own path. `source` is where the text came from. */
export function parseSchedulerUrl(text: string, source: string): string {
  if (!/^https?:\/\//i.test(text) || !URL.canParse(text))
    throw new Failure(`${source} must be a URL such as ${DEFAULT_URL}.`);
  const { origin, pathname } = new URL(text);
  return origin + pathname.replace(/(\/api\/v1)?\/*$/, '');
}

export interface Payload {
  /** A `Buffer` is sent as it is, and anything else as JSON. */
  body?: object;
  /** A file that is streamed as the body. */
  file?: { path: string; size: number };
  /** How long the connection may be silent, for a request that takes longer than most. */
  timeoutMs?: number;
}

function sendFile(request: ClientRequest, { path, size }: Required<Payload>['file']): void {
  const bytes = createReadStream(path);
  let read = 0;
  const changed = () => request.destroy(new Failure(`${path} changed while it was being sent.`));
  bytes.on('data', (piece) => (read += piece.length) > size && changed()).on('end', () => read < size && changed());
  bytes.on('error', (error) => request.destroy(unreadableFile(path, error))).pipe(request);
  request.on('close', () => bytes.destroy());
  // A refusal may come long before the file's end.
  request.on('response', (response) => response.on('end', () => request.writableEnded || request.destroy()));
}

/** Where the scheduler is, and the token for it. */
export class Connection {
  readonly url: URL;
  private readonly token: string;

  constructor(environment: NodeJS.ProcessEnv) {
    this.url = new URL(parseSchedulerUrl(environment.JSCHED_URL?.trim() || DEFAULT_URL, 'JSCHED_URL'));
    this.token = environment.JSCHED_TOKEN?.trim() ?? '';
    if (!this.token) {
      const advice = 'Set it to the scheduler\'s JSCHED_ADMIN_TOKEN, or to a token from "jsched tokens create".';
      throw new Failure(`JSCHED_TOKEN is not set. ${advice}`, EXIT.notAllowed);
    }
    if (!fitsHeader(this.token))
      throw new Failure('JSCHED_TOKEN holds characters that no token has. Copy it again.', EXIT.notAllowed);
  }

  /** Sends one request to a path below /api/v1. It follows no redirect, so the token goes nowhere else. */
  open(method: string, path: string, headers: OutgoingHttpHeaders, payload: Payload): Promise<IncomingMessage> {
    const { body, file, timeoutMs = IDLE_TIMEOUT_MS } = payload;
    const isFile = Buffer.isBuffer(body);
    const options = {
      method,
      path: `${this.url.pathname.replace(/\/$/, '')}/api/v1${path}`,
      headers: {
        ...headers,
        authorization: `Bearer ${this.token}`,
        ...(body && { 'content-type': isFile ? 'application/octet-stream' : 'application/json' }),
        ...(file && { 'content-type': 'application/octet-stream', 'content-length': file.size }),
      },
      timeout: timeoutMs,
    };
    return new Promise((resolve, reject) => {
      const request = (this.url.protocol === 'https:' ? https : http)(this.url.origin, options, resolve);
      request.on('error', reject).on('timeout', () => request.destroy(new Error(`silent for ${timeoutMs / 1000} s`)));
      if (file) sendFile(request, file);
      else request.end(isFile ? body : body && JSON.stringify(body));
    });
  }
}
