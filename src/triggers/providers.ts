import { createHash, createHmac, timingSafeEqual } from 'node:crypto';
import { Webhook } from 'standardwebhooks';
import type { PROVIDERS } from '../builds/cause';

/** Gitee's own advice. */
const GITEE_TOLERANCE_MS = 3_600_000;

/** A request from a git host. */
export interface Delivery {
  header(name: string): string;
  body: Buffer;
  /** The JSON: the body, or its form's `payload`. */
  payload: string;
  now: Date;
}

export interface Provider {
  name: (typeof PROVIDERS)[number];
  eventHeader: string;
  pushEvents: string[];
  /** Holds an id that stays when the delivery is repeated. */
  deliveryHeader?: string;
  proves(delivery: Delivery, secret: string): boolean;
}

const hmac = (secret: string, text: Buffer | string) => createHmac('sha256', secret).update(text);
const hashed = (text: string) => createHash('sha256').update(text).digest();
const same = (given: string, wanted: string) => timingSafeEqual(hashed(given), hashed(wanted));

function signedTheStandardWay(delivery: Delivery, secret: string): boolean {
  const names = ['webhook-id', 'webhook-timestamp', 'webhook-signature'];
  try {
    new Webhook(secret).verify(delivery.body, Object.fromEntries(names.map((name) => [name, delivery.header(name)])));
    return true;
  } catch {
    return false;
  }
}

/** Gitea sends GitHub's headers beside its own, so it comes first. */
const KNOWN: Provider[] = [
  {
    name: 'Gitea',
    eventHeader: 'x-gitea-event',
    pushEvents: ['push'],
    deliveryHeader: 'x-gitea-delivery',
    // In a form, it signs the JSON and not the body.
    proves: (it, secret) => same(it.header('x-gitea-signature'), hmac(secret, it.payload).digest('hex')),
  },
  {
    name: 'GitHub',
    eventHeader: 'x-github-event',
    pushEvents: ['push'],
    deliveryHeader: 'x-github-delivery',
    proves: (it, secret) => same(it.header('x-hub-signature-256'), `sha256=${hmac(secret, it.body).digest('hex')}`),
  },
  {
    name: 'GitLab',
    eventHeader: 'x-gitlab-event',
    pushEvents: ['Push Hook', 'Tag Push Hook', 'System Hook'],
    deliveryHeader: 'idempotency-key',
    proves: (it, secret) => same(it.header('x-gitlab-token'), secret) || signedTheStandardWay(it, secret),
  },
  {
    name: 'Gitee',
    eventHeader: 'x-gitee-event',
    pushEvents: ['Push Hook', 'Tag Push Hook'],
    // The token is the password itself, or a signature of the time alone.
    proves(it, secret) {
      const [token, sentAt] = [it.header('x-gitee-token'), it.header('x-gitee-timestamp')];
      const signature = hmac(secret, `${sentAt}\n${secret}`).digest('base64');
      const fresh = Math.abs(it.now.getTime() - Number(sentAt)) <= GITEE_TOLERANCE_MS;
      return same(token, secret) || (fresh && (same(token, signature) || same(token, encodeURIComponent(signature))));
    },
  },
];

export const providerOf = (delivery: Delivery): Provider | undefined =>
  KNOWN.find(({ eventHeader }) => delivery.header(eventHeader));
