// How GitHub, GitLab, Gitea and Gitee name and sign their push webhooks.
import { createHash, createHmac, timingSafeEqual } from 'node:crypto';
import type { GIT_PROVIDERS } from '../../builds/lifecycle/cause';
import { signedHeaders } from '../../callbacks/webhooks/standard-webhooks';

/** How old a signature may be. Gitee advises an hour. */
const GITEE_TOLERANCE_MS = 3_600_000;
const STANDARD_TOLERANCE_MS = 300_000;

/** A request from a git host. */
export interface PushDelivery {
  header(name: string): string;
  body: Buffer;
  /** The body is a form, which has the JSON in its field `payload`. */
  isForm: boolean;
  now: Date;
}

export interface GitHost {
  name: (typeof GIT_PROVIDERS)[number];
  eventHeader: string;
  pushEvents: string[];
  /** The header with an id that stays the same when the delivery is repeated. */
  deliveryHeader?: string;
  /** When the body is a form, the host signs the JSON in it and not the whole body. */
  signsJson?: true;
  isSignedWith(delivery: PushDelivery, secret: string): boolean;
}

const hmac = (secret: string, text: Buffer | string) => createHmac('sha256', secret).update(text);
const hashed = (text: string) => createHash('sha256').update(text).digest();
const equalsInConstantTime = (given: string, wanted: string) => timingSafeEqual(hashed(given), hashed(wanted));

function signedTheStandardWay(delivery: PushDelivery, secret: string): boolean {
  // Any other secret would make a short key, as characters that are not base64 are dropped from it.
  if (!/^(whsec_)?[A-Za-z0-9+/]+={0,2}$/.test(secret)) return false;
  const sentAt = new Date(Number(delivery.header('webhook-timestamp')) * 1000);
  if (!(Math.abs(delivery.now.getTime() - sentAt.getTime()) <= STANDARD_TOLERANCE_MS)) return false;
  const wanted = signedHeaders(delivery.header('webhook-id'), sentAt, delivery.body, [secret])['webhook-signature'];
  return delivery
    .header('webhook-signature')
    .split(' ')
    .some((given) => equalsInConstantTime(given, wanted));
}

/** Gitea sends GitHub's headers beside its own, so it comes first. */
const GIT_HOSTS: GitHost[] = [
  {
    name: 'Gitea',
    eventHeader: 'x-gitea-event',
    pushEvents: ['push'],
    deliveryHeader: 'x-gitea-delivery',
    signsJson: true,
    isSignedWith: (it, secret) =>
      equalsInConstantTime(it.header('x-gitea-signature'), hmac(secret, it.body).digest('hex')),
  },
  {
    name: 'GitHub',
    eventHeader: 'x-github-event',
    pushEvents: ['push'],
    deliveryHeader: 'x-github-delivery',
    isSignedWith: (it, secret) =>
      equalsInConstantTime(it.header('x-hub-signature-256'), `sha256=${hmac(secret, it.body).digest('hex')}`),
  },
  {
    name: 'GitLab',
    eventHeader: 'x-gitlab-event',
    pushEvents: ['Push Hook', 'Tag Push Hook', 'System Hook'],
    deliveryHeader: 'idempotency-key',
    isSignedWith: (it, secret) =>
      equalsInConstantTime(it.header('x-gitlab-token'), secret) || signedTheStandardWay(it, secret),
  },
  {
    name: 'Gitee',
    eventHeader: 'x-gitee-event',
    pushEvents: ['Push Hook', 'Tag Push Hook'],
    // The token is the password itself, or a signature of the time alone.
    isSignedWith(it, secret) {
      const [token, sentAt] = [it.header('x-gitee-token'), it.header('x-gitee-timestamp')];
      const signature = hmac(secret, `${sentAt}\n${secret}`).digest('base64');
      const fresh = Math.abs(it.now.getTime() - Number(sentAt)) <= GITEE_TOLERANCE_MS;
      return (
        equalsInConstantTime(token, secret) ||
        (fresh &&
          (equalsInConstantTime(token, signature) || equalsInConstantTime(token, encodeURIComponent(signature))))
      );
    },
  },
];

export const gitHostOf = (delivery: PushDelivery): GitHost | undefined =>
  GIT_HOSTS.find(({ eventHeader }) => delivery.header(eventHeader));
