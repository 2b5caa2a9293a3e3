import { once } from 'node:events';
import { get } from 'node:http';
import { json } from 'node:stream/consumers';
import { Webhook as Verifier } from 'standardwebhooks';
import { LogChunk } from '../../src/builds/logs/log-chunk.entity';
import { LogReader } from '../../src/builds/logs/log-reader';
import { PAGE_BYTES } from '../../src/gateway/http/paging';
import { Database } from '../../src/platform/database/database';
import { KB, MB } from '../../src/platform/util/sizes';
import { type Api, bodyOf } from '../support/api';
import { CONCURRENT, freestyle, parameters, typedParameters } from '../support/job-xml';
import { startReceiver } from '../support/receiver';
import { startScheduler } from '../support/scheduler';
import { ids } from '../support/scheduling-scenario';
import { until } from '../support/until';

const JOB = freestyle('true', CONCURRENT + parameters('A', 'B', 'C'));
const TEXT = '"构建"'.repeat(10_000);
/** 240 KB, and more as JSON. */
const LARGE = { parameters: { A: TEXT, B: TEXT, C: TEXT } };

async function subscribe(api: Api, url: string, count: number) {
  const secrets = {};
  for (const name of ids(1, count))
    secrets[`/${name}`] = bodyOf(await api.put(`/webhooks/${name}`, { url: `${url}/${name}` })).secret;
  return secrets;
}

/** Follows the cursor, and checks that no page has more than the limit before its last item. */
async function allOf(api: Api, path: string) {
  const pages = [];
  do {
    const cursor = pages.length > 0 ? `&cursor=${encodeURIComponent(pages.at(-1).nextCursor)}` : '';
    pages.push(await api.read(`${path}?limit=1000${cursor}`));
    expect(JSON.stringify(pages.at(-1).items.slice(0, -1)).length).toBeLessThan(PAGE_BYTES);
  } while (pages.at(-1).nextCursor);
  expect(pages.length).toBeGreaterThan(1);
  return pages.flatMap(({ items }) => items);
}

describe('a build with large parameters', () => {
  it('reaches 70 webhooks whole and signed, from one stored body for each event', async () => {
    const [api, receiver] = await Promise.all([startScheduler(), startReceiver()]);
    await api.addController('one');
    await api.saveJob('large', JOB);
    const secrets = await subscribe(api, receiver.url, 70);
    expect(await api.run('large', LARGE)).toMatchObject({ status: 'succeeded' });
    await until(() => new Set(receiver.messages.map(({ headers }) => headers['webhook-id'])).size === 140);

    expect(new Set(receiver.messages.map(({ text }) => text)).size).toBe(2);
    const { path, text, headers, body } = receiver.messages.at(-1);
    new Verifier(secrets[path]).verify(text, headers as Record<string, string>);
    expect(body.data).toMatchObject(LARGE);
    const [{ id }] = (await api.read('/deliveries?limit=1')).items;
    expect((await api.read(`/deliveries/${id}`)).payload).toMatchObject({ type: 'build.succeeded', data: LARGE });
    const stored = "SELECT body FROM deliveries WHERE body <> '' UNION ALL SELECT body FROM event_bodies";
    expect(await api.app.get(Database).rows(stored)).toHaveLength(2);
  });

  it('is cancelled in bulk, and while its receivers hang, small messages pass its own', async () => {
    const [api, receiver] = await Promise.all([startScheduler(), startReceiver()]);
    await api.saveJob('large', JOB);
    await subscribe(api, receiver.url, 5);
    receiver.answer = (response, { text }) => text.length < 32 * KB && response.end();
    await Promise.all(ids(1, 10).map(() => api.submit('large', LARGE)));
    expect(bodyOf(await api.post('/builds/cancel', { all: true }))).toEqual({ cancelled: 10, remaining: 0 });
    await until(() => receiver.messages.length >= 25);
    const small = await api.cancel(await api.submit('large'));
    await until(() => receiver.typesOf(small.id).length === 5);
    const sizes = receiver.messages.map(({ text }) => Buffer.byteLength(text)).filter((size) => size > 32 * KB);
    expect(sizes.slice(1).reduce((sum, size) => sum + size)).toBeLessThan(8 * MB);
  });

  it('makes pages short, whose cursors lead to every build and lane', async () => {
    const api = await startScheduler();
    await api.saveJob('large', JOB);
    const builds = await Promise.all(
      ids(1, 20).map((index) => api.submit('large', { ...LARGE, requires: { labels: `l${index}` } })),
    );
    const oldestFirst = builds.map(({ id }) => id).sort((a, b) => a - b);
    for (const path of ['/builds', '/dashboard/builds'])
      expect((await allOf(api, path)).map(({ id }) => id).reverse()).toEqual(oldestFirst);
    const lanes = await allOf(api, '/queue/lanes');
    expect(lanes.map(({ head }) => head.id)).toEqual(oldestFirst);
    expect(lanes.at(-1)).toMatchObject({ builds: 1, head: LARGE });

    const tree = 'items[id,actions[parameters[name,value]]]';
    const [answer] = await once(
      get(`${api.url}/jenkins/queue/api/json?tree=${tree}`, { auth: `me:${api.token}` }),
      'response',
    );
    const { items } = (await json(answer)) as { items };
    expect(items.map(({ id, actions }) => [id, actions[0].parameters[2].value === TEXT])).toEqual(
      oldestFirst.map((id) => [id, true]),
    );
  });
});

it('cuts the pages of jobs, versions and builds that are large by their defaults', async () => {
  const api = await startScheduler();
  const xml = (letter: string) =>
    freestyle('true', typedParameters({ Text: { A: `<defaultValue>${letter.repeat(600 * KB)}</defaultValue>` } }));
  const names = ['a', 'b', 'c', 'd', 'e', 'f'];
  for (const name of names) {
    await api.saveJob(name, xml(name));
    await api.saveJob('a', xml(name));
    await api.submit(name);
  }
  expect((await allOf(api, '/jobs')).map(({ name }) => name)).toEqual(names);
  expect((await allOf(api, '/jobs/a/versions')).map(({ version }) => version)).toEqual([6, 5, 4, 3, 2, 1]);
  expect((await allOf(api, '/builds')).map(({ job }) => job).reverse()).toEqual(names);
});

it('reads a log in small pieces from any offset, however it is stored', async () => {
  const { app } = await startScheduler();
  const text = Buffer.from(ids(1, 100_000).join('\n'));
  const stored = [...ids(0, 600).map((at) => [at, at + 1]), [600, 270_000], [400_000, text.length]];
  await app.get(Database).insertMany(
    LogChunk,
    stored.map(([start, stop]) => ({ buildId: 1, start, stop, bytes: text.subarray(start, stop) })),
  );
  const gap = (bytes: number) => `\n[Jenkins Scheduler] ${bytes} bytes of the log are left out here.\n`;
  const part = (start: number, stop?: number) => text.subarray(start, stop).toString();
  for (const [start, stop, expected] of [
    [0, text.length, part(0, 270_000) + gap(130_000) + part(400_000)],
    [599, 200_001, part(599, 200_001)],
    [269_999, 300_000, part(269_999, 270_000) + gap(30_000)],
    [300_000, 400_001, gap(100_000) + part(400_000, 400_001)],
  ] as const) {
    const pieces = [];
    for await (const piece of app.get(LogReader).read(1, start, stop)) pieces.push(piece);
    expect(Buffer.concat(pieces).toString()).toBe(expected);
    expect(Math.max(...pieces.map(({ length }) => length))).toBeLessThanOrEqual(64 * KB);
  }
});
