import { callbackify } from 'node:util';
import { createTransport, type NodemailerError, type SMTPTransportOptions } from 'nodemailer';
import { checkOptions, explained, hasTlsOptions, TLS_OPTIONS, tlsAccessOf } from '../../../platform/config/tls';
import { bareHost } from '../../../platform/network/hosts';
import type { Outbound } from '../../../platform/network/outbound';
import { headline, messageText } from '../alert-message';
import { ACCEPTED, type AlertChannel, PACE_FOR_PEOPLE } from './alert-channel';

// The e-mail channel.

const MAX_BYTES = 100_000;

export type SmtpServer = Pick<
  SMTPTransportOptions,
  'host' | 'port' | 'secure' | 'requireTLS' | 'ignoreTLS' | 'auth' | 'tls'
>;

/** A password never travels unencrypted, unless the URL says `?tls=false`. */
export function parseSmtpUrl(text: string): SmtpServer {
  const url = new URL(text);
  const secure = url.protocol === 'smtps:';
  const tls = url.searchParams.get('tls');
  const choices = secure ? [null] : [null, 'true', ...(hasTlsOptions(url) ? [] : ['false'])];
  if (!/^smtps?:$/.test(url.protocol) || !url.hostname || !choices.includes(tls) || url.pathname.length > 1)
    throw new TypeError('not an SMTP URL');
  checkOptions(url, ['tls', ...TLS_OPTIONS]);
  const auth = url.username
    ? { user: decodeURIComponent(url.username), pass: decodeURIComponent(url.password) }
    : undefined;
  return {
    host: bareHost(url.hostname),
    port: Number(url.port || (secure ? 465 : 587)),
    secure,
    requireTLS: tls ? tls === 'true' : Boolean(auth) || hasTlsOptions(url),
    ignoreTLS: tls === 'false',
    auth,
    tls: tlsAccessOf(url),
  };
}

/** Many proxies allow no port of mail, and the server is then reached directly or not at all. */
function tunnelIfOffered(outbound: Outbound, { host = '', port }: SmtpServer): SMTPTransportOptions['getSocket'] {
  const open = async () => {
    const connection = await outbound.tunnelTo({ protocol: 'smtp:', host, port: Number(port) }).catch(() => undefined);
    return connection ? { connection } : (false as const);
  };
  return (_, done) => callbackify(open)(done);
}

export function email(server: SmtpServer, from: string, to: string[]): AlertChannel {
  return {
    name: 'email',
    pace: PACE_FOR_PEOPLE,
    secrets: server.auth?.pass ? [server.auth.pass] : [],
    async send({ id, entries }, now, { outbound, signal }) {
      const transport = createTransport({ ...server, getSocket: tunnelIfOffered(outbound, server) });
      try {
        const { rejected } = await transport.sendMail({
          from: { name: 'Jenkins Scheduler', address: from },
          to,
          subject: headline(entries),
          text: messageText(entries, MAX_BYTES),
          date: now,
          messageId: `<${id}@${from.split('@')[1]}>`,
          // Keeps out-of-office replies away.
          headers: { 'Auto-Submitted': 'auto-generated' },
          signal,
        });
        // Another try would repeat the mail for the recipients that have it.
        return rejected.length > 0 ? { ok: true, error: `the server refused ${rejected.join(', ')}` } : ACCEPTED;
      } catch (error) {
        if (signal.aborted) throw error;
        return { ok: false, error: explained(error), refused: ((error as NodemailerError).responseCode ?? 0) >= 500 };
      }
    },
  };
}
