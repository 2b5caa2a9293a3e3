import { request } from 'undici';
import type { ChannelSendResult, Sending } from './alert-channel';

// What the channels that use HTTP share.

const MAX_ANSWER_BYTES = 16_384;

export interface HttpAnswer {
  status: number;
  retryAfter: string | undefined;
  text: string;
}

/** The parts of a URL that may be a secret. */
export function secretsInUrl(url: string): string[] {
  const { pathname, searchParams } = new URL(url);
  return [...pathname.split('/'), ...searchParams.values()].filter((part) => part.length >= 12);
}

/** Follows no redirect, and keeps no connection open. */
export async function post(url: string | URL, body: string, sending: Sending, headers = {}): Promise<HttpAnswer> {
  const answer = await request(url, {
    method: 'POST',
    headers: { 'content-type': 'application/json; charset=utf-8', 'user-agent': 'jenkins-scheduler', ...headers },
    body,
    dispatcher: sending.outbound.dispatcher,
    signal: sending.signal,
    reset: true,
  });
  let bytes = Buffer.alloc(0);
  try {
    for await (const chunk of answer.body as AsyncIterable<Buffer>) {
      bytes = Buffer.concat([bytes, chunk]);
      if (bytes.length >= MAX_ANSWER_BYTES) break;
    }
  } catch {
    // The status has arrived, and may be all that the channel needs.
  }
  return { status: answer.statusCode, retryAfter: answer.headers['retry-after']?.toString(), text: bytes.toString() };
}

/** Null if the status is a success. */
export function httpFailure({ status, retryAfter }: HttpAnswer, now: Date): ChannelSendResult | null {
  if (status < 300) return null;
  const pauseMs = /^\d+$/.test(retryAfter ?? '')
    ? Number(retryAfter) * 1000
    : Date.parse(retryAfter ?? '') - now.getTime();
  return {
    ok: false,
    error: status < 400 ? `HTTP ${status}; redirects are not followed` : `HTTP ${status}`,
    refused: status < 500 && status !== 408 && status !== 429,
    ...(pauseMs > 0 && { pauseMs }),
  };
}
