import { AlertEvaluator } from '../../src/callbacks/alerts/alert-evaluator';
import { Leadership } from '../../src/platform/leadership/leadership';
import { bodyOf } from '../support/api';
import { runLoop } from '../support/loops';
import { startScheduler } from '../support/scheduler';
import { connectTo } from '../support/stores';
import { until } from '../support/until';
import { startChat, startInbox } from './inboxes';

/** An instance that alerts on whatever is put in `wrong`. */
async function instanceWatching(wrong: Set<string>, settings: Record<string, string>) {
  const api = await startScheduler(settings);
  api.app.get(AlertEvaluator).register({
    kind: 'thing.wrong',
    everyMs: 50,
    find: () =>
      [...wrong].map((name) => ({
        subject: name,
        name,
        describe: () => ({ title: `${name} is wrong`, detail: 'Two\nlines.', action: 'Mend it.' }),
      })),
    allClear: ({ name }) => ({ title: `${name} is right`, detail: 'Mended.' }),
  });
  return api;
}

describe('an alert', () => {
  it('is sent once, even if the leader changes while it is being sent', async () => {
    const inbox = await startInbox();
    const wrong = new Set<string>();
    const first = await instanceWatching(wrong, inbox.settings);
    await until(() => first.app.get(Leadership).leading);
    const second = await instanceWatching(wrong, first.environment);
    inbox.answer = async (response) => {
      await until(() => second.app.get(Leadership).leading);
      response.end();
    };
    wrong.add('a');
    expect((await inbox.gets('alert', 'thing.wrong')).detail).toBe('Two lines.');
    await first.app.get(Leadership).onModuleDestroy();
    await until(() => second.app.get(Leadership).leading);
    wrong.clear();
    await inbox.gets('all-clear', 'thing.wrong');
    expect(inbox.heard()).toEqual(['alert thing.wrong', 'all-clear thing.wrong']);
  });

  it('is retried under one id and before its all-clear, while other channels go on', async () => {
    const [inbox, wecom, slack] = await Promise.all([startInbox(), startChat({ errcode: 0 }), startChat('ok')]);
    inbox.answer = (response) => response.writeHead(503).end();
    const hanging = [];
    wecom.answer = (response) => hanging.push(response);
    const wrong = new Set(['a']);
    const api = await instanceWatching(wrong, {
      ...inbox.settings,
      JSCHED_ALERT_WECOM_URL: wecom.url,
      JSCHED_ALERT_SLACK_URL: slack.url,
    });
    await until(() => slack.messages.length === 1);
    wrong.clear();
    await until(() => slack.messages.length === 2 && inbox.messages.length >= 2);
    expect((await api.read('/alerts')).items[0].notices).toEqual(
      expect.arrayContaining([
        expect.objectContaining({ channel: 'webhook', type: 'alert', status: 'pending', lastError: 'HTTP 503' }),
        expect.objectContaining({ channel: 'wecom', type: 'alert', status: 'pending', tries: 1 }),
        expect.objectContaining({ channel: 'slack', type: 'alert', status: 'sent' }),
      ]),
    );

    wecom.answer = (response) => response.end('{"errcode":0}');
    hanging.forEach((response) => response.end('{"errcode":0}'));
    inbox.answer = (response) => response.end();
    await inbox.gets('all-clear', 'thing.wrong');
    const tries = inbox.messages.slice(0, -1).map(({ headers, text }) => `${String(headers['webhook-id'])} ${text}`);
    expect(new Set(tries).size).toBe(1);
    expect(inbox.heard().at(-1)).toBe('all-clear thing.wrong');
  });

  it('is grouped with the others of a storm, and listed a page at a time', async () => {
    const inbox = await startInbox();
    const wrong = new Set(Array.from({ length: 250 }, (_, index) => `thing ${index}`));
    const api = await instanceWatching(wrong, inbox.settings);
    await until(() => inbox.heard().length === 250);
    expect(inbox.messages).toHaveLength(2);

    wrong.delete('thing 0');
    await inbox.gets('all-clear', 'thing.wrong');
    const page = await api.read('/alerts?state=open&kind=thing.wrong&limit=200');
    const rest = await api.read(`/alerts?state=open&cursor=${page.nextCursor}`);
    expect([page.items.length, rest.items.length, rest.nextCursor]).toEqual([200, 49, null]);
    expect((await api.read('/alerts?state=closed')).items).toMatchObject([{ allClear: 'thing 0 is right. Mended.' }]);
  });

  it('is given up after a day, and forgotten 90 days after it closed', async () => {
    const inbox = await startInbox();
    inbox.answer = (response) => response.writeHead(503, { 'retry-after': '600' }).end();
    const wrong = new Set(['old', 'open']);
    const api = await instanceWatching(wrong, inbox.settings);
    await inbox.gets('alert', 'thing.wrong');
    wrong.delete('old');
    await until(async () => (await api.read('/alerts?state=closed')).items[0]);

    const database = await connectTo(api.environment.DATABASE_URL);
    await database.query(
      'UPDATE alerts SET openedAt = openedAt - INTERVAL 91 DAY, closedAt = closedAt - INTERVAL 91 DAY',
    );
    await database.query('UPDATE alert_notices SET createdAt = createdAt - INTERVAL 25 HOUR');
    await runLoop(api, 'tidying alerts');
    expect((await api.read('/alerts')).items).toMatchObject([
      { title: 'open is wrong', notices: [{ status: 'failed' }] },
    ]);
  });
});

describe('the test route', () => {
  it("gives each channel's outcome, to operators only", async () => {
    const [inbox, feishu] = await Promise.all([startInbox(), startChat({ code: 19_021, msg: 'sign match fail' })]);
    const api = await startScheduler({ ...inbox.settings, JSCHED_ALERT_FEISHU_URL: feishu.url });
    expect(bodyOf(await api.post('/alerts/test')).channels).toEqual([
      { channel: 'webhook', ok: true, error: null },
      { channel: 'feishu', ok: false, error: 'error 19021: sign match fail' },
    ]);
    expect(bodyOf(await api.post('/alerts/test', { channel: 'feishu' })).channels).toHaveLength(1);
    expect(inbox.heard()).toEqual(['test test']);
    expect((await api.post('/alerts/test', { channel: 'slack' }).expect(409)).body.code).toBe('no_channel');
    await api.post('/alerts/test', { channel: 'pager' }).expect(400);

    const admin = await api.as('team', 'admin');
    await admin.post('/alerts/test').expect(403);
    await admin.get('/alerts').expect(403);
  });
});

describe('the start', () => {
  it('stops at a bad channel', async () => {
    await expect(startScheduler({ JSCHED_ALERT_SLACK_URL: 'nowhere' })).rejects.toThrow('JSCHED_ALERT_SLACK_URL');
  });
});
