import { messageText } from '../alert-message';
import { ACCEPTED, type AlertChannel, PACE_FOR_PEOPLE } from './alert-channel';
import { httpFailure, post, secretsInUrl } from './http';

/** What one of Slack's text objects holds. */
const MAX_BYTES = 3000;

/** Slack's mentions and named links are all written between angle brackets. */
const escape = (text: string) => text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');

/** The channel for an incoming webhook of Slack, which answers "ok", or an error's name with a 4xx. */
export const slack = (url: string): AlertChannel => ({
  name: 'slack',
  pace: PACE_FOR_PEOPLE,
  secrets: secretsInUrl(url),
  async send({ entries }, now, sending) {
    const asIs = { mrkdwn: false, link_names: false, unfurl_links: false, unfurl_media: false };
    const answer = await post(url, JSON.stringify({ text: messageText(entries, MAX_BYTES, escape), ...asIs }), sending);
    const word = /^\w{1,64}$/.exec(answer.text.trim())?.[0];
    const failure = httpFailure(answer, now);
    if (failure) return word ? { ...failure, error: `${failure.error}: ${word}` } : failure;
    return word === 'ok' ? ACCEPTED : { ok: false, error: word ?? "an answer that is not Slack's", refused: true };
  },
});
