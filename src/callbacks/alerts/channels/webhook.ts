import { signedHeaders } from '../../webhooks/standard-webhooks';
import { headline } from '../alert-message';
import { ACCEPTED, type AlertChannel } from './alert-channel';
import { httpFailure, post, secretsInUrl } from './http';

/** The channel for a program: JSON, signed as Standard Webhooks describes. */
export const webhook = (url: string, secret: string): AlertChannel => ({
  name: 'webhook',
  pace: { burst: 1, everyMs: 1000 },
  secrets: [secret, ...secretsInUrl(url)],
  async send({ id, entries }, now, sending) {
    const body = JSON.stringify({
      type: 'alerts',
      timestamp: entries.at(-1)?.at,
      data: { summary: headline(entries), entries },
    });
    const answer = await post(url, body, sending, signedHeaders(id, now, body, [secret]));
    return httpFailure(answer, now) ?? ACCEPTED;
  },
});
