import { once } from 'node:events';
import type { AddressInfo } from 'node:net';
import { SMTPServer } from 'smtp-server';
import { onCleanup } from '../support/cleanup';
import { startReceiver } from '../support/receiver';
import { until } from '../support/until';

export const WEBHOOK_SECRET = `whsec_${Buffer.alloc(32, 7).toString('base64')}`;

/** The plain webhook channel, with the settings that lead to it. */
export async function startInbox() {
  const receiver = await startReceiver();
  const entries = () => receiver.messages.flatMap(({ body }) => body.data.entries);
  return Object.assign(receiver, {
    settings: { JSCHED_ALERT_WEBHOOK_URL: receiver.url, JSCHED_ALERT_WEBHOOK_SECRET: WEBHOOK_SECRET },
    /** All that came, as "alert controller.down". */
    heard: (only?: string) =>
      entries()
        .filter(({ kind }) => !only || kind === only)
        .map(({ type, kind }) => `${type} ${kind}`),
    gets: (type: string, kind: string) => until(() => entries().find((it) => it.type === type && it.kind === kind)),
  });
}

/** A chat's receiver, which gives `reply` with a 200. */
export async function startChat(reply: string | object) {
  const receiver = await startReceiver();
  const chat = Object.assign(receiver, { reply });
  chat.answer = (response) => response.end(typeof chat.reply === 'string' ? chat.reply : JSON.stringify(chat.reply));
  return chat;
}

/** Takes the password "p@ss word", and mail for anyone but "nobody". It has no TLS, unless `tls` gives it a certificate. */
export async function startMailServer(tls?: { secure: boolean; key: string; cert: string }, host = '127.0.0.1') {
  const mails: { user: string; secure: boolean; to: string[]; headers: string[]; body: string }[] = [];
  const logins: string[] = [];
  const server = new SMTPServer({
    ...(tls ?? { disabledCommands: ['STARTTLS'] }),
    disableReverseLookup: true,
    authOptional: true,
    allowInsecureAuth: true,
    closeTimeout: 1,
    onAuth({ username, password }, _session, done) {
      logins.push(username);
      return password === 'p@ss word' ? done(null, { user: username }) : done(new Error(`${password} is wrong`));
    },
    onRcptTo: ({ address }, _session, done) => done(address.startsWith('nobody@') ? new Error('No such user') : null),
    onData(stream, { user, secure, envelope }, done) {
      let text = '';
      stream.on('data', (bytes) => (text += bytes.toString()));
      stream.on('end', () => {
        const [head, ...rest] = text.split('\r\n\r\n');
        mails.push({
          user,
          secure,
          to: envelope.rcptTo.map(({ address }) => address),
          headers: head.replace(/\r\n[ \t]+/g, ' ').split('\r\n'),
          body: rest.join('\r\n\r\n').replaceAll('=\r\n', ''),
        });
        done();
      });
    },
  });
  server.on('error', () => undefined);
  await once(server.listen(0, host), 'listening');
  onCleanup(() => new Promise((resolve) => server.close(resolve)));
  return { address: `${host}:${(server.server.address() as AddressInfo).port}`, mails, logins };
}
