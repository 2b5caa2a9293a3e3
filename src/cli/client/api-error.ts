import type { IncomingMessage } from 'node:http';
import { json } from 'node:stream/consumers';
import type { FieldError, ProblemDto } from '../../gateway/http/problem';
import { EXIT, Failure } from '../../platform/commands/failure';
import { localTime, secondsText } from '../terminal/text';

function exitCodeOf(status: number): number {
  if (status === 401 || status === 403) return EXIT.notAllowed;
  if (status === 404 || status === 410) return EXIT.notFound;
  if (status === 409) return EXIT.conflict;
  if (status === 429 || status > 500) return EXIT.unavailable;
  return status === 500 ? EXIT.fault : EXIT.invalid;
}

/** An error response of the scheduler's API. */
export class ApiError extends Failure {
  readonly status: number;
  readonly code: string;
  readonly errors: FieldError[];

  constructor({ status, code, detail, errors = [], requestId }: ProblemDto) {
    const sentences = errors.length > 0 ? errors.map(({ field, message }) => `${field} ${message}.`) : [detail];
    super(sentences.join('\n') + (status === 500 ? ` (${requestId})` : ''), exitCodeOf(status));
    this.status = status;
    this.code = code;
    this.errors = errors;
  }
}

/**
 * Unlike the rate limit, a full backlog lasts until builds have started, which may take far longer than a client waits.
 */
function backlogFull({ detail }: ProblemDto, { headers }: IncomingMessage): Failure {
  const seconds = Number(headers['retry-after']);
  if (!seconds) return new Failure(detail, EXIT.backlogFull);
  const at = localTime(new Date(Date.now() + seconds * 1000).toISOString());
  return new Failure(`${detail} There may be room in ${secondsText(seconds)}, at ${at}.`, EXIT.backlogFull);
}

export const notScheduler = (origin: string, what: string): Failure =>
  new Failure(`${origin} answered with ${what}, which is not the scheduler's way. Check JSCHED_URL.`, EXIT.unavailable);

/** Turns an error response into a `Failure`. The response may come from a proxy, or from some other server. */
export async function failureFromResponse(response: IncomingMessage, origin: string): Promise<Failure> {
  const body = (await json(response).catch(() => null)) as ProblemDto | null;
  if (typeof body?.detail === 'string' && body.requestId)
    return body.code === 'backlog_full' ? backlogFull(body, response) : new ApiError(body);
  const { statusCode = 0, statusMessage } = response;
  return statusCode >= 500 || statusCode === 429
    ? new Failure(`${origin} answered with ${statusCode} ${statusMessage}.`, EXIT.unavailable)
    : notScheduler(origin, `${statusCode} ${statusMessage}`);
}
