import { createHmac, randomBytes } from 'node:crypto';

// Secrets and signatures as the Standard Webhooks specification describes them.

export const WEBHOOK_SECRET_PATTERN = /^whsec_(?:[A-Za-z0-9+/]{4}){8,21}(?:[A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?$/;
export const WEBHOOK_SECRET_RULE =
  'must be whsec_ and 24 to 64 bytes in base64; make one with: echo whsec_$(openssl rand -base64 32)';

export const makeWebhookSecret = (bytes: Buffer = randomBytes(32)): string => `whsec_${bytes.toString('base64')}`;

/** Not by the `standardwebhooks` package: it hashes in JavaScript, which blocks the event loop many times as long for a large body. */
export function signedHeaders(id: string, now: Date, body: string | Buffer, secrets: string[]) {
  const timestamp = String(Math.floor(now.getTime() / 1000));
  const signatures = secrets.map((secret) => {
    const key = Buffer.from(secret.replace(/^whsec_/, ''), 'base64');
    return `v1,${createHmac('sha256', key).update(`${id}.${timestamp}.`).update(body).digest('base64')}`;
  });
  return { 'webhook-id': id, 'webhook-timestamp': timestamp, 'webhook-signature': signatures.join(' ') };
}
