import { mkdir, rename, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { Webhook } from 'standardwebhooks';
import { ENCRYPTED_COLUMNS } from '../../src/operations/key-rotation/encrypted-columns';
import { Secrets } from '../../src/platform/crypto/secrets';
import { completeEnvironment } from '../../src/platform/embedded/complete-environment';
import { databaseIn, startMariaDb } from '../../src/platform/embedded/servers';
import { Api, bodyOf } from '../support/api';
import { onCleanup, temporaryFolder } from '../support/cleanup';
import { connectTo } from '../support/stores';
import { eventually, until } from '../support/until';
import { buildsOf, commitId, fromGitHub, pushOf } from '../triggers/helpers';
import { DIFFERENCES } from './differences';
import { ask, readPart, readTables, RELEASES, sessionOf } from './fixture';
import { upgradeFrom } from './upgrade';

/** Where `today` lacks something of `released`. An object may have more fields, and a list more items between the old ones. */
function losses(released, today, at: string): string[] {
  if (DIFFERENCES.some(([where]) => where.test(at))) return [];
  if (!released || !today || typeof released !== 'object' || Array.isArray(released) !== Array.isArray(today))
    return released === today ? [] : [`${at}: was ${JSON.stringify(released)}, is ${JSON.stringify(today)}`];
  if (!Array.isArray(released))
    return Object.keys(released).flatMap((key) => losses(released[key], today[key], `${at}.${key}`));
  let next = 0;
  return released.flatMap((item, index) => {
    const tries = today.slice(next).map((other) => losses(item, other, `${at}.${index}`));
    const found = tries.findIndex((lost) => lost.length === 0);
    next += Math.max(found, 0) + 1;
    return found < 0 ? (tries[0] ?? [`${at}.${index} is gone`]) : [];
  });
}

it('finds what an answer or a table has lost, and lets it gain', () => {
  const released = { items: [{ id: 1, name: '一' }, { id: 2 }], next: null };
  const lossesOf = (items: object[], rest: object = { next: null }) => losses(released, { items, ...rest }, 'page');
  expect(lossesOf([{ id: 0 }, { id: 1, name: '一', more: 1 }, { id: 2 }])).toEqual([]);
  expect(lossesOf([{ id: 1, name: '?' }, { id: 2 }])).toEqual(['page.items.0.name: was "一", is "?"']);
  expect(lossesOf([{ id: 1, name: '一' }])).toEqual(['page.items.1 is gone']);
  expect(lossesOf(released.items, {})).toEqual(['page.next: was null, is undefined']);
});

/** By the names that record.ts gives them: each build's end, its attempts' ends, and its executions since the recording. */
const ENDS = {
  'never, held': ['succeeded', ['succeeded'], 1],
  'never, at a gate': ['succeeded', ['succeeded'], 1],
  'rerun, running on steady': ['succeeded', ['succeeded'], 1],
  'never, running on steady': ['succeeded', ['succeeded'], 1],
  'never, starting on steady': ['succeeded', ['succeeded'], 1],
  'rerun, running on restarted': ['succeeded', ['lost', 'succeeded'], 1],
  'never, running on restarted': ['lost', ['lost'], 0],
  'rerun, starting on restarted': ['succeeded', ['lost', 'succeeded'], 1],
  'rerun, queued': ['succeeded', ['succeeded'], 1],
  'never, queued': ['succeeded', ['succeeded'], 1],
};

describe.each(RELEASES)('what %s stored', (release) => {
  it('opens whole: its rows, encrypted values, answers, logs and artifacts', async () => {
    const { api, database, tables, notes, answers } = await upgradeFrom(release);
    const rows = await readTables(database);
    const lost = Object.keys(tables).flatMap((table) => losses(tables[table], rows[table], `table ${table}`));
    for (const [question, answer] of Object.entries(answers))
      lost.push(...losses(answer, await ask(api.url, notes.tokens, question), question));
    expect(lost).toEqual([]);

    const secrets = api.app.get(Secrets);
    for (const { table, column, values } of notes.sealed) {
      const opened = rows[table].flatMap((row) => (row[column] ? secrets.decrypt(row[column] as string) : []));
      expect(opened).toEqual(expect.arrayContaining(values));
      expect(ENCRYPTED_COLUMNS).toContainEqual(expect.objectContaining({ table, column }));
    }
  });

  it('goes on: its open builds, webhooks, downstream jobs, pushes and hooks', async () => {
    const { api: server, database, fleet, receiver, tables, notes, lead, wake } = await upgradeFrom(release);
    const [api, shop] = [notes.tokens.operator, notes.tokens.shop].map((token) => new Api(server.url, token));
    const build = (name: string) => ({ id: notes.open[name] });
    await api.put('/tenants/shop', { backlogLimit: 9 }).expect(200);
    await shop.post('/jobs/shop%2Fpaused/resume').expect(204);
    await api.post('/queue/resume').expect(204);
    lead();

    const gate = `/builds/${build('never, at a gate').id}/inputs`;
    const { id: input } = await until(async () => (await api.read(gate)).items[0]);
    await api.post(`${gate}/${input}/proceed`, { parameters: { OTP: 'another' } }).expect(204);
    await api.ended(build('never, queued'));
    await api.running(build('never, running on steady'));
    await api.waitsFor(build('never, held'), 'held');
    bodyOf(await api.post('/queue/held/release', { all: true }));
    wake();
    const executionsOf = ({ id }) =>
      Object.values(fleet).flatMap(({ executions }) =>
        executions.filter(({ causes }) => causes.join().includes(`-${id}-`)),
      );
    const ends = {};
    for (const name of Object.keys(notes.open)) {
      const { id, status, attempts } = await api.ended(build(name));
      ends[name] = [status, attempts.map((attempt) => attempt.status), executionsOf({ id }).length];
    }
    expect(ends).toEqual(ENDS);
    for (const name of ['never, queued', 'never, held', 'rerun, running on restarted'])
      expect(executionsOf(build(name))[0].parameters).toMatchObject({ KEY: notes.password, WHO: '世界' });
    expect((await api.log(build('never, running on steady'))).match(/^(你好 世界|再见)$/gm)).toEqual([
      '你好 世界',
      '再见',
    ]);
    for (const job of ['shop/paused', 'shop/down'])
      await eventually(async () => expect(await buildsOf(shop, job)).toMatchObject([{ status: 'succeeded' }]));

    const pending = tables.deliveries.filter(({ status }) => status === 'pending');
    expect(pending.length).toBeGreaterThan(2);
    for (const { url, body } of pending) {
      const { path, text, headers } = await until(() =>
        receiver.messages.find(({ path, text }) => url === receiver.url + path && text === body),
      );
      for (const secret of notes.secrets[path]) new Webhook(secret).verify(text, headers as Record<string, string>);
    }
    const delivered = tables.deliveries.filter(({ status }) => status === 'delivered').map(({ body }) => body);
    expect(receiver.messages.filter(({ text }) => delivered.includes(text))).toEqual([]);

    const { nextNumber } = tables.jobs.find(({ name }) => name === '团队/打包');
    const pushed = await fromGitHub(api, pushOf(notes.repository, { after: commitId(3) }));
    await api.reaches(pushed.builds[0], { job: '团队/打包', number: nextNumber, status: 'succeeded' });
    for (const { token, body } of notes.enrolments) {
      const [hook, session] = [new Api(api.url, token), await sessionOf(fleet[body.name])];
      expect(bodyOf(await hook.post('/hook/enrol', { ...body, session }))).toMatchObject({ name: body.name });
      await hook.post('/hook/events', { name: body.name, key: body.key, session, event: 'ended' }).expect(204);
      await api.controllerIs(body.name, { state: 'up', approved: true });
    }
    expect((await readTables(database)).restores).toEqual(tables.restores);
    expect(receiver.messages.filter(({ text }) => text.includes('database.restored'))).toEqual([]);
  });

  it('is found in its data folder', async () => {
    const { secrets, server, database } = readPart(release, 'files').dataFolder;
    const [scratch, folder] = [await temporaryFolder(), await temporaryFolder()];
    const mariadb = await startMariaDb(scratch);
    onCleanup(mariadb.stop);
    const first = await connectTo(mariadb.url);
    await first.query('CREATE DATABASE IF NOT EXISTS ??', [database]);
    await first.query('CREATE TABLE ??.kept AS SELECT 42 AS answer', [database]);
    first.destroy();
    await mariadb.stop();
    await mkdir(dirname(join(folder, server)), { recursive: true });
    await rename(databaseIn(scratch), join(folder, server));
    for (const [file, text] of Object.entries<string>(secrets)) await writeFile(join(folder, file), text);

    const stores = await completeEnvironment({ JSCHED_DATA_DIR: folder });
    onCleanup(() => stores.stop());
    const { JSCHED_ADMIN_TOKEN, JSCHED_SECRET_KEY, JSCHED_OLD_SECRET_KEY, DATABASE_URL } = stores.environment;
    expect([JSCHED_ADMIN_TOKEN, JSCHED_SECRET_KEY, JSCHED_OLD_SECRET_KEY].map((it) => it.trim())).toEqual(
      ['admin-token', 'secret-key', 'old-secret-key'].map((file) => secrets[file].trim()),
    );
    expect((await (await connectTo(DATABASE_URL)).query('SELECT * FROM kept'))[0]).toEqual([{ answer: 42 }]);
  });
});
