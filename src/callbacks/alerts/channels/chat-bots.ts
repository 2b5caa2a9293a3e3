import { createHmac } from 'node:crypto';
import { z } from 'zod';
import { messageText } from '../alert-message';
import { ACCEPTED, type AlertChannel, type ChannelSendResult, PACE_FOR_PEOPLE } from './alert-channel';
import { type HttpAnswer, httpFailure, post, secretsInUrl } from './http';

// The channels for DingTalk, WeCom and Feishu, whose group bots work alike.

/** DingTalk takes a body of 20,000 bytes and Feishu one of 20 KB, which is more than anyone reads in a chat. */
const MAX_BYTES = 6000;
const WECOM_MAX_BYTES = 2048;

/** The codes for "busy" and "too often", each with the pause that it calls for. */
type TransientCodes = Record<number, number>;
const DINGTALK_TRANSIENT_CODES: TransientCodes = { [-1]: 0, 130101: 600_000, 410100: 600_000 };
const WECOM_TRANSIENT_CODES: TransientCodes = { [-1]: 0, 45009: 60_000 };
const FEISHU_TRANSIENT_CODES: TransientCodes = { 11232: 5000 };

const reply = z
  .object({ errcode: z.number(), code: z.number(), errmsg: z.string(), msg: z.string(), StatusCode: z.number() })
  .partial();

/** These chats have no escapes, so the characters that make a mention, a tag or a link are replaced by their full-width forms. */
const neutralizeMarkup = (text: string) => text.replaceAll('@', '＠').replaceAll('<', '＜').replaceAll('](', ']（');

function replyIn(text: string): z.output<typeof reply> {
  try {
    return reply.parse(JSON.parse(text));
  } catch {
    return {};
  }
}

/** A bot answers 200 to most failures, with a code other than 0 in the body. */
export function chatBotResult(answer: HttpAnswer, now: Date, transient: TransientCodes): ChannelSendResult {
  const { errcode, errmsg, code = errcode, msg = errmsg, StatusCode } = replyIn(answer.text);
  const failure = httpFailure(answer, now);
  const replyCode = code ?? StatusCode;
  if (replyCode === undefined) return failure ?? { ok: false, error: "an answer that is not a robot's", refused: true };
  if (replyCode === 0) return failure ?? ACCEPTED;
  const error = msg ? `error ${replyCode}: ${msg}` : `error ${replyCode}`;
  const pauseMs = transient[replyCode];
  return pauseMs === undefined ? { ok: false, refused: true, ...failure, error } : { ok: false, error, pauseMs };
}

export const dingtalk = (url: string, secret?: string): AlertChannel => ({
  name: 'dingtalk',
  pace: PACE_FOR_PEOPLE,
  secrets: [...(secret ? [secret] : []), ...secretsInUrl(url)],
  async send({ entries }, now, sending) {
    const signed = new URL(url);
    if (secret) {
      const timestamp = String(now.getTime());
      signed.searchParams.set('timestamp', timestamp);
      signed.searchParams.set('sign', createHmac('sha256', secret).update(`${timestamp}\n${secret}`).digest('base64'));
    }
    const body = { msgtype: 'text', text: { content: messageText(entries, MAX_BYTES, neutralizeMarkup) } };
    return chatBotResult(await post(signed, JSON.stringify(body), sending), now, DINGTALK_TRANSIENT_CODES);
  },
});

export const wecom = (url: string): AlertChannel => ({
  name: 'wecom',
  pace: PACE_FOR_PEOPLE,
  secrets: secretsInUrl(url),
  async send({ entries }, now, sending) {
    const body = { msgtype: 'text', text: { content: messageText(entries, WECOM_MAX_BYTES, neutralizeMarkup) } };
    return chatBotResult(await post(url, JSON.stringify(body), sending), now, WECOM_TRANSIENT_CODES);
  },
});

export const feishu = (url: string, secret?: string): AlertChannel => ({
  name: 'feishu',
  pace: PACE_FOR_PEOPLE,
  secrets: [...(secret ? [secret] : []), ...secretsInUrl(url)],
  async send({ entries }, now, sending) {
    const timestamp = String(Math.floor(now.getTime() / 1000));
    // Feishu takes the timestamp and the secret as the key, and signs an empty text.
    const signature = secret
      ? { timestamp, sign: createHmac('sha256', `${timestamp}\n${secret}`).digest('base64') }
      : {};
    const body = {
      ...signature,
      msg_type: 'text',
      content: { text: messageText(entries, MAX_BYTES, neutralizeMarkup) },
    };
    return chatBotResult(await post(url, JSON.stringify(body), sending), now, FEISHU_TRANSIENT_CODES);
  },
});
