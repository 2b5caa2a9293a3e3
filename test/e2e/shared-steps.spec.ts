import { Column, Entity, getMetadataArgsStorage, PrimaryColumn } from 'typeorm';
import { RateLimitStorage } from '../../src/gateway/guards/rate-limit-storage';
import { Database } from '../../src/platform/database/database';
import { sharedTransactions } from '../../src/platform/database/shared-transactions';
import { allOf } from '../../src/platform/database/transaction';
import { sleeper } from '../support/job-xml';
import { startScheduler } from '../support/scheduler';
import { ids } from '../support/scheduling-scenario';
import { until } from '../support/until';

@Entity('things')
class Thing {
  @PrimaryColumn('int') id;
  @Column('int') n;
  @Column('text') text;
}

// TypeORM's list of entities outlives this file.
afterAll(() => {
  const { tables } = getMetadataArgsStorage();
  tables.splice(
    tables.findIndex(({ target }) => target === Thing),
    1,
  );
});

const LOCK = 'SELECT * FROM things WHERE id IN (?) FOR UPDATE';

async function things(count) {
  const database = (await startScheduler()).app.get(Database);
  await database.execute('CREATE TABLE things (id INT PRIMARY KEY, n INT, text TEXT) CHARSET utf8mb4');
  await database.insertMany(
    Thing,
    ids(1, count).map((id) => ({ id, n: 0, text: null })),
  );
  const statements = [];
  const watched = (work) =>
    database.transaction((tx) => {
      const query = tx.manager.query.bind(tx.manager);
      tx.manager.query = (statement, values) => statements.push(statement) && query(statement, values);
      return work(tx);
    });
  const step = sharedTransactions(watched, () => false);
  const raise = (id, changes = {}) =>
    step(id, async (tx) => {
      const [{ n }] = await tx.rowsFor<{ id; n }>(LOCK, 'id', id);
      await tx.set(Thing, id, { n: n + 1, ...changes }, { n });
      return n + 1;
    });
  return { database, statements, step, raise, read: () => database.rows('SELECT n, text FROM things ORDER BY id') };
}

describe('steps that share a transaction', () => {
  it('cost the statements of one, and each stores its own text', async () => {
    const texts = ["it's ? WHEN 1 THEN", '构建 🚀', '\\', null, '007', ''];
    const { statements, raise, read } = await things(texts.length);
    await Promise.all(texts.map((text, index) => raise(index + 1, { text })));
    expect(await read()).toEqual(texts.map((text) => ({ n: 1, text })));
    expect(statements).toHaveLength(2);
  });

  it('leave it if they are large, and each is stored once', async () => {
    const { step, raise, read } = await things(3);
    const large = step(2, async (tx) => {
      await tx.execute('UPDATE things SET n = n + 1 WHERE id = 2');
      tx.countBytes('shop', 1e6);
      return tx.shared;
    });
    expect(await Promise.all([raise(1), large, raise(3)])).toEqual([1, false, 1]);
    expect(await read()).toMatchObject([{ n: 1 }, { n: 1 }, { n: 1 }]);
  });

  it('store more than one statement may hold', async () => {
    const { database, statements, step } = await things(0);
    await database.execute('ALTER TABLE things MODIFY text MEDIUMTEXT');
    const rows = ids(1, 70).map((id) => ({ id, text: `${id}`.padEnd(250_000, '.') }));
    await Promise.all(rows.map((row) => step(row.id, (tx) => tx.add(Thing, [row]))));
    await Promise.all(rows.map(({ id, text }) => step(id, (tx) => tx.set(Thing, id, { text: `${text}!` }))));
    const whole = "SELECT id FROM things WHERE text = CONCAT(RPAD(id, 250000, '.'), '!')";
    expect(await database.rows(whole)).toHaveLength(70);
    expect(statements).toHaveLength(2 * Math.ceil(70 / 4));
  });

  it('take turns where their subject is the same', async () => {
    const { raise } = await things(2);
    expect(await Promise.all([raise(1), raise(2), raise(1), raise(1)])).toEqual([1, 1, 2, 3]);
  });

  it('fail alone, and leave nothing of the one that failed', async () => {
    const { step, raise, read } = await things(3);
    const effects = [];
    const failing = step(2, async (tx) => {
      tx.afterCommit(() => effects.push('told'));
      await tx.set(Thing, 2, { text: 'half' });
      await tx.set(Thing, 2, { n: 8 }, { n: 7 });
    });
    expect(await Promise.allSettled([raise(1), failing, raise(3)])).toMatchObject([
      { value: 1 },
      { reason: { message: expect.stringContaining('changed while it was locked') } },
      { value: 1 },
    ]);
    expect([await read(), effects]).toEqual([[1, 0, 1].map((n) => ({ n, text: null })), []]);
  });

  it('send nothing more after a deadlock, where it would be committed by itself', async () => {
    const { database, read } = await things(4);
    let holding = 0;
    const cross = (mine, theirs, counted) =>
      database.transaction(async (tx) => {
        await tx.rows(LOCK, [mine]);
        holding++;
        await until(() => holding >= 2);
        await allOf<unknown>([
          tx.rows(LOCK, [theirs]),
          tx.execute('UPDATE things SET n = n + 1 WHERE id = ?', [counted]),
        ]);
      });
    await Promise.all([cross(1, 2, 3), cross(2, 1, 4)]);
    expect(holding).toBe(3);
    expect((await read()).map(({ n }) => n)).toEqual([0, 0, 1, 1]);
  });

  it('go on beside one that waits for a lock', async () => {
    const { database, statements, raise } = await things(2);
    const [waiting] = await database.transaction(async (tx) => {
      await tx.rows(LOCK, [1]);
      const blocked = raise(1);
      await until(() => statements.length === 1);
      expect(await raise(2)).toBe(1);
      return [blocked];
    });
    expect(await waiting).toBe(1);
  });
});

it('requests that are counted together each get their own place under the limit, on every instance', async () => {
  const first = await startScheduler();
  const both = [first, await startScheduler(first.environment)].map(({ app }) => app.get(RateLimitStorage));
  const count = (key, index) => both[index % 2].count({ key, limit: 10, windowMs: 600_000 });
  const [other, ...counts] = await Promise.all([count('other', 0), ...ids(0, 30).map((index) => count('one', index))]);
  expect(counts.map(({ remaining }) => remaining).sort((a, b) => a - b)).toEqual(ids(-20, 30));
  expect(other).toEqual({ remaining: 9, seconds: 600 });
});

it('a rerun that is placed among first tries keeps its turn to start', async () => {
  const api = await startScheduler();
  await api.addController('one', { executors: 3 });
  await api.saveJob('job', sleeper());
  await api.post('/queue/pause', {}).expect(204);
  const builds = [await api.submit('job'), await api.submit('job'), await api.submit('job')];
  const database = api.app.get(Database);
  await database.execute('UPDATE builds SET attempt = 1 WHERE id = ?', [builds[1].id]);
  await api.post('/queue/resume', {}).expect(204);
  const placed = () => database.rows<{ buildId }>('SELECT buildId FROM attempts ORDER BY id');
  await until(async () => (await placed()).length === 3);
  expect((await placed()).map(({ buildId }) => buildId)).toEqual(builds.map(({ id }) => id));
});
