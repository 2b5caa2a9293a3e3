import { Webhook as Verifier } from 'standardwebhooks';
import { BuildPresenter } from '../../src/builds/lifecycle/build-presenter';
import { WebhooksService } from '../../src/callbacks/webhooks/webhooks.service';
import { Cli } from '../cli/jsched';
import { bodyOf } from '../support/api';
import { CONCURRENT, concurrentJob, freestyle } from '../support/job-xml';
import { startReceiver } from '../support/receiver';
import { startScheduler } from '../support/scheduler';
import { until } from '../support/until';

async function ready(settings = {}) {
  const [api, receiver] = await Promise.all([startScheduler(settings), startReceiver()]);
  await api.addController('one', { executors: 8 });
  await api.saveJob('job', freestyle('true', CONCURRENT));
  return { api, receiver };
}

const verify = (secret: string, { text, headers }) => new Verifier(secret).verify(text, headers);

describe('webhooks', () => {
  it('go to each subscription by event and job, beside the callback, each with its own signature', async () => {
    const { api, receiver } = await ready();
    await api.saveJob('team/bad', freestyle('false'));
    const subscribe = async (name, filter) =>
      bodyOf(await api.put(`/webhooks/${name}`, { url: `${receiver.url}/${name}`, ...filter })).secret;
    const secrets = {
      '/failures': await subscribe('failures', { events: ['build.failed'] }),
      '/team': await subscribe('team', { jobs: ['Team/*'] }),
      '/callback': bodyOf(await api.post('/callback-secret/rotate')).secret,
    };
    await api.run('job', {
      callbackUrl: `${receiver.url}/callback`,
      requestedBy: '王芳',
      metadata: { z: 1, a: [true] },
    });
    await api.run('team/bad');
    await until(() => receiver.messages.length === 5);
    expect((await api.read('/deliveries')).items).toHaveLength(5);
    expect(receiver.messages.map(({ path, body }) => `${path} ${body.type}`).sort()).toEqual([
      '/callback build.started',
      '/callback build.succeeded',
      '/failures build.failed',
      '/team build.failed',
      '/team build.started',
    ]);
    for (const message of receiver.messages) expect(verify(secrets[message.path], message)).toEqual(message.body);
    expect(() => verify(secrets['/team'], receiver.messages[0])).toThrow('No matching signature');
    expect(receiver.messages[0].text).toContain('"requestedBy":"王芳","metadata":{"z":1,"a":[true]}');
  });

  it('are retried under one id, and no event overtakes an earlier one', async () => {
    const { api, receiver } = await ready();
    receiver.answer = (response) => response.writeHead(500).end();
    const build = await api.run('job', { callbackUrl: receiver.url });
    await until(() => receiver.messages.length >= 3);
    expect((await api.read(`/deliveries?build=${build.id}`)).items).toMatchObject([
      { status: 'pending', tries: 0 },
      { status: 'pending', lastStatus: 500 },
    ]);
    receiver.answer = (response) => response.end();
    await until(() => receiver.typesOf(build.id).includes('build.succeeded'));
    const starts = receiver.messages.slice(0, -1);
    expect(new Set(starts.map(({ body, headers }) => `${body.type} ${String(headers['webhook-id'])}`)).size).toBe(1);
  });

  it('are signed with both secrets during a rotation, and can be sent again', async () => {
    const { api, receiver } = await ready();
    const { secret: old } = bodyOf(await api.put('/webhooks/ends', { url: receiver.url, events: ['build.succeeded'] }));
    const { secret: next } = bodyOf(await api.post('/webhooks/ends/rotate', { overlap: '1h' }));
    await api.run('job');
    const delivery = await until(async () => (await api.read('/deliveries?status=delivered')).items[0]);
    for (const secret of [old, next])
      expect(verify(secret, receiver.messages[0])).toMatchObject({ type: 'build.succeeded' });

    const { secret: last } = bodyOf(await api.post('/webhooks/ends/rotate', { overlap: 0 }));
    await api.post(`/deliveries/${delivery.id}/resend`).expect(202);
    const again = await until(() => receiver.messages[1]);
    expect(verify(last, again)).toEqual(receiver.messages[0].body);
    expect(() => verify(next, again)).toThrow('No matching signature');
  });

  it('to a receiver that hangs delay no other', async () => {
    const { api, receiver } = await ready();
    const hanging = await startReceiver();
    let given = 0;
    hanging.answer = (response) => response.on('close', () => given++);
    await api.saveJob('job', concurrentJob('true'));
    await Promise.all(Array.from({ length: 20 }, () => api.run('job', { callbackUrl: hanging.url })));
    const build = await api.run('job', { callbackUrl: receiver.url });
    await until(() => receiver.typesOf(build.id).length === 2);
    // Eight are held at a time, and more follow only as those are given up.
    expect(hanging.messages.length).toBeLessThanOrEqual(8 + given);
    expect(hanging.messages.length).toBeGreaterThan(0);
  });

  it("that are deleted or moved during a build's transition are not called at their old address", async () => {
    const { api, receiver } = await ready();
    for (const name of ['deleted', 'moved'])
      bodyOf(await api.put(`/webhooks/${name}`, { url: `${receiver.url}/${name}` }));
    // The outbox asks for this once it has read the webhooks.
    const views = api.app.get(BuildPresenter);
    jest.spyOn(views, 'forWebhook').mockImplementationOnce(async (...given) => {
      await api.delete('/webhooks/deleted').expect(204);
      bodyOf(await api.put('/webhooks/moved', { url: `${receiver.url}/new` }));
      return views.forWebhook(...given);
    });
    await api.run('job');
    await until(async () => (await api.read('/deliveries?status=pending')).items.length === 0);
    expect(receiver.messages.map(({ path }) => path)).toEqual(['/new', '/new']);
    expect((await api.read('/deliveries?status=failed')).items).toMatchObject([
      { lastError: 'the webhook was deleted' },
    ]);
    expect((await api.read('/deliveries?webhook=moved')).items.map(({ url }) => url)).toEqual(
      Array(2).fill(`${receiver.url}/new`),
    );
  });

  it('refuse a stale save, and the command line then changes only what it was given', async () => {
    const { api, receiver } = await ready();
    const { etag } = bodyOf(await api.put('/webhooks/chat', { url: receiver.url }));
    const webhooks = api.app.get(WebhooksService);
    jest.spyOn(webhooks, 'get').mockImplementationOnce(async (...given) => {
      const stale = await webhooks.get(...given);
      bodyOf(await api.put('/webhooks/chat', { url: `${receiver.url}/new` }));
      return stale;
    });
    await (await Cli.of(api)).text('webhooks save chat --events build.failed');
    expect(await api.read('/webhooks/chat')).toMatchObject({ url: `${receiver.url}/new`, events: ['build.failed'] });
    const saveStale = () => api.put('/webhooks/chat', { url: receiver.url }).set('If-Match', etag).expect(412);
    await saveStale();
    await api.delete('/webhooks/chat').expect(204);
    await saveStale();
  });

  it('follow no redirect', async () => {
    const { api, receiver } = await ready();
    const elsewhere = await startReceiver();
    receiver.answer = (response) => response.writeHead(307, { location: elsewhere.url }).end();
    await api.run('job', { callbackUrl: receiver.url });
    await until(async () =>
      (await api.read('/deliveries')).items.some(({ lastError }) => lastError?.includes('redirects are not followed')),
    );
    expect(elsewhere.messages).toEqual([]);
  });

  it.each(['127.0.0.1', 'localhost'])('check the address of %s again when they connect', async (host) => {
    const { api, receiver } = await ready();
    const url = receiver.url.replace('127.0.0.1', host);
    await api.put('/webhooks/all', { url }).expect(200);
    await api.stop();
    const strict = await startScheduler({ ...api.environment, JSCHED_CALLBACK_ALLOW: '' });
    await strict.post('/builds', { job: 'job', callbackUrl: url }).expect(400);
    await strict.run('job');
    await until(async () =>
      (await strict.read('/deliveries')).items.some(({ lastError }) => lastError?.includes('private address')),
    );
    expect(receiver.messages).toEqual([]);
  });
});
