import { randomUUID } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { Problem } from '../../gateway/http/problem';
import { Clock } from '../../platform/database/clock';
import { Log, messageOf } from '../../platform/logging/log';
import { Outbound } from '../../platform/network/outbound';
import { HIDDEN } from '../../platform/text/hidden';
import { oneLine } from '../../platform/text/words';
import type { AlertMessage, MessageEntry } from './alert-message';
import { AlertSettings } from './alert-settings';
import type { AlertTestDto, ChannelName } from './alerts.dto';
import { type AlertChannel, CHANNEL_TIMEOUT_MS, type ChannelSendResult } from './channels/alert-channel';
import { dingtalk, feishu, wecom } from './channels/chat-bots';
import { email } from './channels/email';
import { slack } from './channels/slack';
import { webhook } from './channels/webhook';

/** How long a message under way may take at shutdown. */
const SHUTDOWN_TIMEOUT_MS = 2000;

const TEST_ENTRY = {
  alertId: null,
  kind: 'test',
  type: 'test',
  title: 'This channel works',
  detail: 'An operator asked for this message. Nothing is wrong.',
  action: null,
} satisfies Omit<MessageEntry, 'at'>;

function channelsOf({ env }: AlertSettings): AlertChannel[] {
  const { JSCHED_ALERT_SMTP_URL: server, JSCHED_ALERT_EMAIL_FROM: from, JSCHED_ALERT_EMAIL_TO: to } = env;
  const { JSCHED_ALERT_WEBHOOK_URL: url, JSCHED_ALERT_WEBHOOK_SECRET: secret } = env;
  return [
    server && from && to && email(server, from, to),
    url && secret && webhook(url, secret),
    env.JSCHED_ALERT_SLACK_URL && slack(env.JSCHED_ALERT_SLACK_URL),
    env.JSCHED_ALERT_DINGTALK_URL && dingtalk(env.JSCHED_ALERT_DINGTALK_URL, env.JSCHED_ALERT_DINGTALK_SECRET),
    env.JSCHED_ALERT_WECOM_URL && wecom(env.JSCHED_ALERT_WECOM_URL),
    env.JSCHED_ALERT_FEISHU_URL && feishu(env.JSCHED_ALERT_FEISHU_URL, env.JSCHED_ALERT_FEISHU_SECRET),
  ].flatMap((channel) => channel || []);
}

/** Sends messages to the channels that are set up. That needs neither the database nor Redis. */
@Injectable()
export class AlertChannels {
  readonly all: AlertChannel[];
  /** Set at shutdown, after which no message should be begun. */
  closing = false;
  private readonly underWay = new Map<AbortController, Promise<ChannelSendResult>>();

  constructor(
    settings: AlertSettings,
    private readonly clock: Clock,
    private readonly log: Log,
    private readonly outbound: Outbound,
  ) {
    this.all = channelsOf(settings);
  }

  /** Never rejects. */
  async send(channel: AlertChannel, message: AlertMessage): Promise<ChannelSendResult> {
    const abort = new AbortController();
    const timer = setTimeout(() => abort.abort(`no answer within ${CHANNEL_TIMEOUT_MS / 1000} s`), CHANNEL_TIMEOUT_MS);
    const sending = channel
      .send(message, this.clock.now(), { outbound: this.outbound, signal: abort.signal })
      .catch((error: unknown) => ({ ok: false, error: messageOf(abort.signal.reason ?? error) }));
    this.underWay.set(abort, sending);
    const result = await sending;
    this.underWay.delete(abort);
    clearTimeout(timer);
    if (result.error === null) return result;
    const error = oneLine(
      channel.secrets.reduce((text, secret) => text.replaceAll(secret, HIDDEN), result.error),
      500,
    );
    this.log.warn('an alert channel failed', { channel: channel.name, cause: error });
    return { ...result, error };
  }

  async test(name?: ChannelName): Promise<AlertTestDto> {
    const chosen = this.all.filter((channel) => !name || channel.name === name);
    if (chosen.length === 0) {
      const what = name ? `The channel ${name} is not set up` : 'No channel is set up';
      throw new Problem(
        409,
        'no_channel',
        `${what}. Set the JSCHED_ALERT_* settings in docs/operating/alerts.md, and restart.`,
      );
    }
    const message = { id: `msg_${randomUUID()}`, entries: [{ ...TEST_ENTRY, at: this.clock.now() }] };
    const channels = await Promise.all(
      chosen.map(async (channel) => {
        const { ok, error } = await this.send(channel, message);
        return { channel: channel.name, ok, error };
      }),
    );
    return { channels };
  }

  /** Resolves when nothing is under way any more. */
  async close(): Promise<void> {
    this.closing = true;
    const timer = setTimeout(() => {
      for (const abort of this.underWay.keys()) abort.abort('no answer before the instance shut down');
    }, SHUTDOWN_TIMEOUT_MS);
    await Promise.all(this.underWay.values());
    clearTimeout(timer);
  }
}
