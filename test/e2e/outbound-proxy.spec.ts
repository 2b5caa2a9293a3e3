// Through a real proxy. Every server here is on loopback, and the proxy is never asked to look a name up.
import { once } from 'node:events';
import { createServer as createHttpServer, type RequestListener } from 'node:http';
import { createServer } from 'node:https';
import { type AddressInfo, connect } from 'node:net';
import tls, { type TLSSocket } from 'node:tls';
import { NameLookup } from '../../src/platform/network/name-lookup';
import { startMailServer, WEBHOOK_SECRET } from '../alerts/inboxes';
import { lockedBucket } from '../artifacts/locked-bucket';
import { jobArchiving, listingIs, textOf, transferIs } from '../artifacts/stage';
import { bodyOf } from '../support/api';
import { makeCertificates } from '../support/certificates';
import { onCleanup, temporaryFolder } from '../support/cleanup';
import { OUTSIDE, startForwardProxy } from '../support/forward-proxy';
import { freestyle } from '../support/job-xml';
import { startNameServer } from '../support/name-server';
import { startScheduler } from '../support/scheduler';
import { until } from '../support/until';

async function listen(server, host = OUTSIDE) {
  await once(server.listen(0, host), 'listening');
  onCleanup(() => server.close().closeAllConnections());
  return (server.address() as AddressInfo).port;
}

/** Gives a function that starts servers with a certificate for OUTSIDE and hooks.test, which this process trusts. */
async function trustedServers() {
  const { pem } = await makeCertificates(await temporaryFolder());
  const { createSecureContext } = tls;
  const trust = jest.spyOn(tls, 'createSecureContext');
  trust.mockImplementation((options) => createSecureContext({ ...options, ca: pem('ca.crt') }));
  onCleanup(() => trust.mockRestore());
  return (handle: RequestListener) =>
    listen(createServer({ key: pem('outside.key'), cert: pem('outside.crt') }, handle));
}

const s3At = (endpoint: string) => ({
  JSCHED_ARTIFACT_S3_ENDPOINT: endpoint,
  JSCHED_ARTIFACT_S3_BUCKET: 'artifacts',
  JSCHED_ARTIFACT_S3_ACCESS_KEY: 'key',
  JSCHED_ARTIFACT_S3_SECRET_KEY: 'secret',
});

const mailBy = ({ address }) => ({
  JSCHED_ALERT_SMTP_URL: `smtp://${address}`,
  JSCHED_ALERT_EMAIL_FROM: 'from@example.com',
  JSCHED_ALERT_EMAIL_TO: 'to@example.com',
});

describe('behind a proxy', () => {
  it('alerts, mail and artifacts go through it, and what NO_PROXY names does not', async () => {
    const [serve, proxy, mail] = await Promise.all([
      trustedServers(),
      startForwardProxy(),
      startMailServer(undefined, OUTSIDE),
    ]);
    const bucket = lockedBucket();
    const ok: RequestListener = (_, response) => response.end('ok');
    const [s3, slack, inside] = await Promise.all([serve(bucket.handle), serve(ok), serve(ok)]);
    const plain = await listen(createHttpServer((_, response) => response.end('{"errcode":0}')));
    const api = await startScheduler({
      HTTPS_PROXY: proxy.url,
      HTTP_PROXY: proxy.url,
      NO_PROXY: `example.com,${OUTSIDE}:${inside}`,
      JSCHED_ALERT_SLACK_URL: `https://${OUTSIDE}:${slack}`,
      JSCHED_ALERT_WECOM_URL: `http://${OUTSIDE}:${plain}`,
      JSCHED_ALERT_WEBHOOK_URL: `https://${OUTSIDE}:${inside}`,
      JSCHED_ALERT_WEBHOOK_SECRET: WEBHOOK_SECRET,
      ...mailBy(mail),
      ...s3At(`https://${OUTSIDE}:${s3}`),
    });
    expect(bodyOf(await api.post('/alerts/test', {})).channels).toMatchObject(Array(4).fill({ ok: true, error: null }));
    const jenkins = await api.addController('one');
    await api.saveJob('job', jobArchiving({ 'a.txt': 'text' }));
    const build = await api.run('job');
    await transferIs(api, build, 'copied');
    await jenkins.crash();
    expect(await textOf(api, build, 'a.txt')).toBe('text');
    expect(proxy.asked().sort()).toEqual([mail.address, ...[s3, slack, plain].map((it) => `${OUTSIDE}:${it}`)].sort());
  });

  it('its refusal is told without its password, and mail then goes directly', async () => {
    const [proxy, mail] = await Promise.all([
      startForwardProxy(['ConnectPort 443']),
      startMailServer(undefined, OUTSIDE),
    ]);
    const forbidden = `https://${OUTSIDE}:${await listen(createHttpServer())}`;
    const settings = { HTTPS_PROXY: proxy.url, JSCHED_ALERT_SLACK_URL: forbidden, ...mailBy(mail), ...s3At(forbidden) };
    const api = await startScheduler(settings);
    const refusal = expect.stringContaining('the proxy answered HTTP 403');
    expect(bodyOf(await api.post('/alerts/test', {})).channels).toEqual([
      { channel: 'email', ok: true, error: null },
      { channel: 'slack', ok: false, error: refusal },
    ]);
    await api.addController('one');
    await api.saveJob('job', jobArchiving({ 'a.txt': 'text' }));
    await listingIs(api, await api.run('job'), { copy: { reason: refusal } });
    expect(JSON.stringify(api.logs)).not.toContain('hunter2');
  });

  describe('a webhook', () => {
    async function setup(settings: Record<string, string> = {}) {
      const heard: string[] = [];
      const serve = await trustedServers();
      const port = await serve(({ headers, socket }, response) => {
        heard.push(`${(socket as TLSSocket).servername} ${headers.host}`);
        response.end();
      });
      // Tinyproxy hands names to this, which plays a name server that only the proxy can ask.
      const upstream = createHttpServer().on('connect', (_, socket) => {
        socket.on('error', () => undefined).write('HTTP/1.1 200 OK\r\n\r\n');
        socket.pipe(connect(port, OUTSIDE).on('error', () => undefined)).pipe(socket);
      });
      const proxy = await startForwardProxy([`Upstream http 127.0.0.1:${await listen(upstream, '127.0.0.1')} ".test"`]);
      const names = await startNameServer({});
      const api = await startScheduler({ HTTPS_PROXY: proxy.url, JSCHED_CALLBACK_ALLOW: OUTSIDE, ...settings });
      api.app.get(NameLookup).sources = names.sources;
      await api.addController('one');
      await api.saveJob('job', freestyle('true'));
      const call = (host: string) => api.submit('job', { callbackUrl: `https://${host}:${port}/` });
      const failsWith = (words: string) =>
        until(async () => JSON.stringify(await api.read('/deliveries')).includes(words));
      return { api, proxy, records: names.records, port, heard, call, failsWith };
    }

    it('goes to the address that was checked, and to no private one that its name takes later', async () => {
      const { api, proxy, records, port, heard, call, failsWith } = await setup();
      await api.post('/builds', { job: 'job', callbackUrl: `https://127.0.0.3:${port}/` }).expect(400);
      await call('hooks.test');
      await failsWith('JSCHED_CALLBACK_PROXY_NAMES');
      records['hooks.test'] = ['127.0.0.3'];
      await failsWith('leads to the private address 127.0.0.3');
      expect(proxy.asked()).toEqual([]);

      records['hooks.test'] = ['127.0.0.3', OUTSIDE];
      await until(() => heard.length > 0);
      expect([heard[0], proxy.asked()]).toEqual([`hooks.test hooks.test:${port}`, [`${OUTSIDE}:${port}`]]);

      records['other.test'] = [OUTSIDE];
      await call('other.test');
      await failsWith("is not in the cert's altnames");
    });

    it.each(['hooks.test', '127.0.0.0/24'])('goes directly with NO_PROXY=%s, and is checked', async (NO_PROXY) => {
      const { proxy, records, heard, call, failsWith } = await setup({ NO_PROXY });
      await call('hooks.test');
      records['hooks.test'] = ['127.0.0.3'];
      await failsWith('leads to the private address');
      records['hooks.test'] = [OUTSIDE];
      await until(() => heard.length > 0);
      expect(proxy.asked()).toEqual([]);
    });

    it('goes by a name that only the proxy knows, if an operator has listed that', async () => {
      const { proxy, port, heard, call, failsWith } = await setup({ JSCHED_CALLBACK_PROXY_NAMES: 'hooks.test' });
      await Promise.all([call('hooks.test'), call('other.test')]);
      await failsWith('the name other.test is not known');
      await until(() => heard.length > 0);
      expect(proxy.asked()).toEqual([`hooks.test:${port}`]);
    });
  });
});
