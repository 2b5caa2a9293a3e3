import { createHmac } from 'node:crypto';
import { Webhook } from 'standardwebhooks';
import { AlertChannels } from '../../src/callbacks/alerts/alert-channels';
import type { MessageEntry } from '../../src/callbacks/alerts/alert-message';
import { AlertSettings } from '../../src/callbacks/alerts/alert-settings';
import { Clock } from '../../src/platform/database/clock';
import { Log } from '../../src/platform/logging/log';
import { Outbound } from '../../src/platform/network/outbound';
import { makeCertificates } from '../support/certificates';
import { temporaryFolder } from '../support/cleanup';
import { until } from '../support/until';
import { startChat, startInbox, startMailServer, WEBHOOK_SECRET } from './inboxes';

const KEY = 'a-key-that-is-secret';
const MARKUP = '<!channel> <@U1> @all <at user_id="all">x</at> [here](http://example.test) *bold* &amp;';

const entry = (title = 'Controller "a" is down'): MessageEntry => ({
  alertId: 1,
  kind: 'controller.down',
  type: 'alert',
  title,
  detail: 'It had 1 build.',
  action: 'Restart it.',
  at: new Date(0),
});

function channelFrom(environment: Record<string, string>) {
  const channels = new AlertChannels(
    new AlertSettings(environment),
    new Clock(),
    new Log('silent'),
    new Outbound({ direct: [] }),
  );
  const send = (...entries: MessageEntry[]) =>
    channels.send(channels.all[0], { id: 'msg_1', entries: entries.length > 0 ? entries : [entry()] });
  return Object.assign(send, { close: () => channels.close() });
}

const CHATS = {
  SLACK: { ok: 'ok', textIn: (body) => body.text, maxBytes: 4000 },
  DINGTALK: { ok: { errcode: 0, errmsg: 'ok' }, textIn: (body) => body.text.content, maxBytes: 20_000 },
  WECOM: { ok: { errcode: 0, errmsg: 'ok' }, textIn: (body) => body.text.content, maxBytes: 2048 },
  FEISHU: { ok: { code: 0, msg: 'success', data: {} }, textIn: (body) => body.content.text, maxBytes: 20_000 },
};

async function chatOn(name: string, more: Record<string, string> = {}) {
  const chat = await startChat(CHATS[name].ok);
  const send = channelFrom({ [`JSCHED_ALERT_${name}_URL`]: `${chat.url}/send?key=${KEY}`, ...more });
  return { chat, send, text: (): string => CHATS[name].textIn(chat.messages[0].body) };
}

describe.each(Object.keys(CHATS))('%s', (name) => {
  it('says what happened and what to do', async () => {
    const { send, text } = await chatOn(name);
    expect(await send()).toEqual({ ok: true, error: null });
    expect(text().split('\n')).toEqual([
      '[Jenkins Scheduler] ALERT: Controller "a" is down',
      '1970-01-01 00:00:00 UTC. It had 1 build.',
      'What to do: Restart it.',
    ]);
  });

  it('fits a storm into one message', async () => {
    const { send, text } = await chatOn(name);
    await send(...Array.from({ length: 200 }, (_, index) => entry(`${'控<'.repeat(40)} ${index}`)));
    expect(Buffer.byteLength(text())).toBeLessThanOrEqual(CHATS[name].maxBytes);
    expect(text()).toMatch(/\(and 199 more\)[^]*And \d+ more of this kind[^]*What to do/);
  });

  it('does not take any 200 for a success', async () => {
    const { chat, send } = await chatOn(name);
    chat.reply = '<html>Please log in</html>';
    expect(await send()).toMatchObject({ ok: false, error: expect.stringContaining('an answer that is not') });
  });
});

describe('Slack', () => {
  it('gets names as text', async () => {
    const { chat, send, text } = await chatOn('SLACK');
    await send(entry(MARKUP));
    expect(chat.messages[0].body).toMatchObject({ mrkdwn: false, link_names: false, unfurl_links: false });
    expect(text()).toContain('&lt;!channel&gt; &lt;@U1&gt;');
    expect(text()).toContain('&amp;amp;');
    expect(text()).not.toMatch(/[<>]/);
  });

  it.each([
    [404, {}, 'no_service', { error: 'HTTP 404: no_service', refused: true }],
    [429, { 'retry-after': '30' }, 'rate_limited', { refused: false, pauseMs: 30_000 }],
    [503, {}, '<html>', { error: 'HTTP 503', refused: false }],
    [302, { location: '/elsewhere' }, '', { error: 'HTTP 302; redirects are not followed' }],
  ])('fails with a %i', async (status, headers, body, expected) => {
    const { chat, send } = await chatOn('SLACK');
    chat.answer = (response) => response.writeHead(status, headers).end(body);
    expect(await send()).toMatchObject({ ok: false, ...expected });
    expect(chat.messages).toHaveLength(1);
  });
});

describe('a chat bot', () => {
  it.each(['DINGTALK', 'WECOM', 'FEISHU'])('of %s gets names as text', async (name) => {
    const { send, text } = await chatOn(name);
    await send(entry(MARKUP));
    expect(text()).toContain('＠all');
    expect(text()).not.toMatch(/[<@]|\]\(/);
  });

  it.each([
    [
      'DINGTALK',
      { errcode: 310_000, errmsg: 'sign not match' },
      { error: 'error 310000: sign not match', refused: true },
    ],
    ['DINGTALK', { errcode: 410_100, errmsg: 'too fast' }, { pauseMs: 600_000 }],
    ['WECOM', { errcode: 45_009, errmsg: 'out of limit' }, { pauseMs: 60_000 }],
    ['WECOM', { errcode: 93_000, errmsg: `no robot ${KEY}` }, { error: 'error 93000: no robot ********' }],
    ['FEISHU', { code: 19_021, msg: 'sign match fail' }, { error: 'error 19021: sign match fail', refused: true }],
    ['FEISHU', { code: 11_232, msg: 'frequency limited' }, { pauseMs: 5000 }],
  ])('of %s fails with %j inside a 200', async (name, reply, expected) => {
    const { chat, send } = await chatOn(name);
    chat.reply = reply;
    expect(await send()).toMatchObject({ ok: false, ...expected });
  });

  it('of DingTalk is signed in the URL, with milliseconds', async () => {
    const { chat, send } = await chatOn('DINGTALK', { JSCHED_ALERT_DINGTALK_SECRET: 'SECret' });
    await send();
    const query = Object.fromEntries(new URL(chat.messages[0].path, chat.url).searchParams);
    const sign = createHmac('sha256', 'SECret').update(`${query.timestamp}\nSECret`).digest('base64');
    expect(query).toEqual({ key: KEY, timestamp: expect.stringMatching(/^\d{13}$/), sign });
    expect(chat.messages[0].body).toEqual({ msgtype: 'text', text: { content: expect.any(String) } });
  });

  it('of Feishu is signed in the body, with seconds', async () => {
    const { chat, send } = await chatOn('FEISHU', { JSCHED_ALERT_FEISHU_SECRET: 'secret' });
    await send();
    const body = JSON.parse(chat.messages[0].text);
    expect(body).toEqual({
      timestamp: expect.stringMatching(/^\d{10}$/),
      sign: createHmac('sha256', `${body.timestamp}\nsecret`).update('').digest('base64'),
      msg_type: 'text',
      content: { text: expect.any(String) },
    });
  });
});

describe('the plain webhook', () => {
  it('is signed as Standard Webhooks', async () => {
    const inbox = await startInbox();
    await channelFrom(inbox.settings)(entry(MARKUP));
    const [{ text, headers }] = inbox.messages;
    expect(headers['webhook-id']).toBe('msg_1');
    expect(new Webhook(WEBHOOK_SECRET).verify(text, headers as Record<string, string>)).toEqual({
      type: 'alerts',
      timestamp: '1970-01-01T00:00:00.000Z',
      data: { summary: expect.any(String), entries: [{ ...entry(MARKUP), at: '1970-01-01T00:00:00.000Z' }] },
    });
  });

  it('is cut off at shutdown if it hangs', async () => {
    const inbox = await startInbox();
    inbox.answer = () => undefined;
    const send = channelFrom(inbox.settings);
    const outcome = send();
    await until(() => inbox.messages.length === 1);
    await send.close();
    expect(await outcome).toEqual({ ok: false, error: 'no answer before the instance shut down' });
  });
});

describe('e-mail', () => {
  async function mailing(
    url: string,
    to = 'a@example.test, b@example.test',
    tls?: Parameters<typeof startMailServer>[0],
  ) {
    const server = await startMailServer(tls);
    const send = channelFrom({
      JSCHED_ALERT_SMTP_URL: url.replace('HOST', server.address),
      JSCHED_ALERT_EMAIL_FROM: 'jsched@example.test',
      JSCHED_ALERT_EMAIL_TO: to,
    });
    return { ...server, send };
  }

  it('logs in and sends plain text to everyone', async () => {
    const { mails, send } = await mailing('smtp://ops:p%40ss%20word@HOST?tls=false');
    expect(await send()).toEqual({ ok: true, error: null });
    expect(mails).toMatchObject([{ user: 'ops', to: ['a@example.test', 'b@example.test'] }]);
    expect(mails[0].body).toContain('What to do: Restart it.');
    expect(mails[0].headers).toEqual(
      expect.arrayContaining([
        'Message-ID: <msg_1@example.test>',
        'Content-Type: text/plain; charset=utf-8',
        expect.stringMatching(/^Subject: .*Jenkins.Scheduler.*ALERT/),
      ]),
    );
  });

  it('lets no name add a header', async () => {
    const { mails, send } = await mailing('smtp://HOST');
    await send(entry('x\r\nBcc: c@example.test'));
    expect(mails[0].to).toHaveLength(2);
    expect(mails[0].headers.filter((header) => /^bcc/i.test(header))).toEqual([]);
  });

  it('keeps the password from a server without TLS', async () => {
    const { logins, send } = await mailing('smtp://ops:p%40ss%20word@HOST');
    expect(await send()).toMatchObject({ ok: false, error: expect.stringContaining('STARTTLS') });
    expect(logins).toEqual([]);
  });

  it.each(['smtps', 'smtp'])('goes over TLS with %s, and only to a server that is verified', async (scheme) => {
    const { pem, query } = await makeCertificates(await temporaryFolder());
    const tls = { secure: scheme === 'smtps', key: pem('by-address.key'), cert: pem('by-address.crt') };
    const sentWith = async (options: string) => {
      const { send, mails, logins } = await mailing(
        `${scheme}://ops:p%40ss%20word@HOST?${query(options)}`,
        undefined,
        tls,
      );
      return { ...(await send()), mails, logins };
    };
    expect(await sentWith('ca=ca.crt')).toMatchObject({ ok: true, mails: [{ user: 'ops', secure: true }] });
    for (const [options, cause] of [
      ['', 'not signed by a trusted authority'],
      ['ca=stranger.crt', 'not signed by a trusted authority'],
      ['ca=ca.crt&servername=other.test', 'is for another name'],
    ])
      expect(await sentWith(options)).toMatchObject({ ok: false, error: expect.stringContaining(cause), logins: [] });
  });

  it('does not repeat a wrong password', async () => {
    const { send } = await mailing('smtp://ops:hunter2@HOST?tls=false');
    expect(await send()).toEqual({ ok: false, refused: true, error: expect.stringContaining('******** is wrong') });
  });

  it('counts as sent when only some are refused, and names them', async () => {
    const { send } = await mailing('smtp://HOST', 'a@example.test,nobody@example.test');
    expect(await send()).toEqual({ ok: true, error: 'the server refused nobody@example.test' });
  });
});
