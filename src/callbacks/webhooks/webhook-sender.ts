import { Injectable, type OnApplicationShutdown } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { Agent, request } from 'undici';
import { Clock } from '../../platform/database/clock';
import { Installation } from '../../platform/database/installation';
import { messageOf } from '../../platform/logging/log';
import { signedHeaders } from './standard-webhooks';
import { WebhookAddressPolicy } from './webhook-address-policy';

export const WEBHOOK_TIMEOUT_MS = 10_000;

interface WebhookRequest {
  id: number;
  tenant: string;
  url: string;
  body: Buffer;
}

export interface WebhookSendResult {
  status: number | null;
  /** Null if the receiver accepted the message. */
  error: string | null;
}

/** Sends one message, as Standard Webhooks describes. */
@Injectable()
export class WebhookSender implements OnApplicationShutdown {
  /** By tenant, as name look-ups are limited for each tenant. */
  private readonly agents: LRUCache<string, Agent>;

  constructor(
    policy: WebhookAddressPolicy,
    private readonly installation: Installation,
    private readonly clock: Clock,
  ) {
    this.agents = new LRUCache({
      max: 1000,
      memoMethod: (tenant) => new Agent({ connect: policy.connector(WEBHOOK_TIMEOUT_MS, tenant) }),
      dispose: (agent) => void agent.close().catch(() => undefined),
    });
  }

  async onApplicationShutdown(): Promise<void> {
    await Promise.all([...this.agents.values()].map((agent) => agent.destroy()));
  }

  async send({ id, tenant, url, body }: WebhookRequest, secrets: string[]): Promise<WebhookSendResult> {
    const messageId = `msg_${this.installation.id}_${id}`;
    const now = this.clock.now();
    try {
      const answer = await request(url, {
        dispatcher: this.agents.memo(tenant),
        method: 'POST',
        headers: {
          'content-type': 'application/json',
          'user-agent': 'jenkins-scheduler',
          ...signedHeaders(messageId, now, body, secrets),
        },
        body,
        signal: AbortSignal.timeout(WEBHOOK_TIMEOUT_MS),
      });
      await answer.body.dump().catch(() => undefined);
      const status = answer.statusCode;
      if (status < 300) return { status, error: null };
      return { status, error: status < 400 ? `HTTP ${status}; redirects are not followed` : `HTTP ${status}` };
    } catch (error) {
      const late = (error as Error).name === 'TimeoutError';
      return {
        status: null,
        error: late ? `no answer within ${WEBHOOK_TIMEOUT_MS / 1000} s` : messageOf(error).slice(0, 500),
      };
    }
  }
}
