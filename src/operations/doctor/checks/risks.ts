import ipaddr from 'ipaddr.js';
import { bareHost } from '../../../platform/network/hosts';
import type { DoctorCheck } from '../check';

const LINK_LOCAL = ipaddr.parseCIDR('169.254.0.0/16');

const rangeOf = (host: string) => (ipaddr.isValid(host) ? ipaddr.process(host).range() : undefined);
const isLocal = (host: string) => host === 'localhost' || rangeOf(bareHost(host)) === 'loopback';

/** Settings that are valid, and unwise alone or together. */
export const risks: DoctorCheck = {
  name: 'risks',
  async run(context, report) {
    const { environment } = context;
    const [token, key] = [context.setting('JSCHED_ADMIN_TOKEN'), context.setting('JSCHED_SECRET_KEY')];
    const remake = 'Make one with: openssl rand -hex 32';
    const rotate = 'Rotate it to one from `openssl rand -hex 32`; see docs/operating/keys-and-tls.md.';
    if (token && token.length < 20)
      report.warning('weak_token', 'JSCHED_ADMIN_TOKEN is short enough to guess.', remake);
    if (key && new Set(key).size < 8) report.warning('weak_key', 'JSCHED_SECRET_KEY repeats a few characters.', rotate);
    if (key && key === token)
      report.warning('token_is_key', 'JSCHED_SECRET_KEY is the admin token, which requests carry.', rotate);

    const publicUrl = URL.parse(context.setting('JSCHED_PUBLIC_URL') ?? '');
    const proxies = context.setting('JSCHED_TRUST_PROXY') ?? [];
    if (publicUrl?.protocol === 'http:' && !isLocal(publicUrl.hostname)) {
      const cure = 'End TLS at a load balancer, and give its https address.';
      report.warning('plain_api', 'JSCHED_PUBLIC_URL is http, so tokens travel unencrypted.', cure);
    }
    if (publicUrl?.protocol === 'https:' && proxies.length === 0) {
      const message =
        "JSCHED_PUBLIC_URL names a proxy that is not trusted, so the audit trail has only the proxy's address.";
      report.warning('untrusted_proxy', message, "Set JSCHED_TRUST_PROXY to the proxy's addresses.");
    }
    if (proxies.some(([, bits]) => bits === 0)) {
      const message = 'JSCHED_TRUST_PROXY lets any caller state its own address.';
      report.warning('any_proxy', message, "Narrow it to the proxy's addresses.");
    }
    const allowed = context.setting('JSCHED_CALLBACK_ALLOW') ?? [];
    if (allowed.some(([base, bits]) => base.kind() === 'ipv4' && base.match(LINK_LOCAL[0], Math.min(bits, 16)))) {
      const message = 'JSCHED_CALLBACK_ALLOW lets webhooks reach link-local addresses, where clouds serve credentials.';
      report.warning('wide_callbacks', message, 'Narrow it to the networks of your receivers.');
    }

    const [database, redis] = [context.setting('DATABASE_URL'), context.setting('REDIS_URL')];
    if (database && !database.tls && !database.socket && !isLocal(database.host)) {
      const also = database.allowPublicKeyRetrieval ? ', and allowPublicKeyRetrieval exposes its password' : '';
      const cure = 'Add ssl=true to DATABASE_URL, or ca=PATH for a private authority.';
      report.warning('plain_database', `The database is reached over the network without TLS${also}.`, cure);
    }
    if (redis && !redis.tls && (redis.sentinels ?? [redis]).some(({ host }) => host && !isLocal(host))) {
      const cure = 'Begin REDIS_URL with rediss, and add ca=PATH for a private authority.';
      report.warning('plain_redis', 'Redis is reached over the network without TLS.', cure);
    }
    if (environment['NODE_TLS_REJECT_UNAUTHORIZED'] === '0') {
      const cure = 'Remove it, and name private authorities with ca=PATH or NODE_EXTRA_CA_CERTS.';
      report.warning(
        'unverified_tls',
        'NODE_TLS_REJECT_UNAUTHORIZED=0 switches the checking of certificates off.',
        cure,
      );
    }

    if ((context.setting('JSCHED_DOWN_AFTER_MS') ?? Infinity) < 5000) {
      const message = 'JSCHED_DOWN_AFTER_MS is so low that a pause of a controller runs its builds twice.';
      report.warning('hasty_verdict', message, 'Set it to 5000 or more.');
    }
    if ((context.setting('JSCHED_KEEP_LOGS_DAYS') ?? 0) > (context.setting('JSCHED_KEEP_BUILDS_DAYS') ?? Infinity)) {
      const message = 'JSCHED_KEEP_LOGS_DAYS is above JSCHED_KEEP_BUILDS_DAYS, but a log goes with its build.';
      report.warning('logs_go_early', message, 'Keep builds for at least as long as logs.');
    }
    if (!context.dataFolder && !Object.keys(environment).some((name) => /^JSCHED_ALERT_\w+_URL$/.test(name))) {
      const message = 'No alert channel is set up, so nobody is told when a controller or a store fails.';
      report.warning('no_alerts', message, 'Set one up; see docs/operating/alerts.md.');
    }
    return 'None found.';
  },
};
