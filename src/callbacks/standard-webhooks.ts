import { randomBytes } from 'node:crypto';
import { Webhook as Signer } from 'standardwebhooks';

export const SECRET_FORM = /^whsec_(?:[A-Za-z0-9+/]{4}){8,21}(?:[A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?$/;
export const SECRET_RULE =
  'must be whsec_ and 24 to 64 bytes in base64; make one with: echo whsec_$(openssl rand -base64 32)';

export const makeSecret = (bytes: Buffer = randomBytes(32)): string => `whsec_${bytes.toString('base64')}`;

export const signedHeaders = (id: string, now: Date, body: string, secrets: string[]): Record<string, string> => ({
  'webhook-id': id,
  'webhook-timestamp': String(Math.floor(now.getTime() / 1000)),
  'webhook-signature': secrets.map((secret) => new Signer(secret).sign(id, now, body)).join(' '),
});
