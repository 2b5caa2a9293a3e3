import { MIGRATIONS } from '../../src/platform/database/migrations';
import { freestyle } from '../support/job-xml';
import { startScheduler } from '../support/scheduler';
import { connectTo } from '../support/stores';
import { switchTriggers, timed } from '../triggers/helpers';

const MIGRATION = MIGRATIONS.find(({ name }) => name.endsWith('complete-job-versions.sql'));
const LATER_FIELDS = 'uses copyArtifacts affinity affinityWait warmUp longAfter priority ageing concurrency'.split(' ');

const without = (json: string, fields: string[]) =>
  JSON.stringify(Object.fromEntries(Object.entries(JSON.parse(json)).filter(([field]) => !fields.includes(field))));

describe('a job that an earlier release saved', () => {
  it('is completed by the migration, answers as before, and has its timer once that is switched on', async () => {
    const old = await startScheduler();
    // Names that look like the policy's own fields.
    const awkward = { requires: { tools: { priority: '1' } }, secretParameters: ['"ageing":'] };
    await old.saveJob('oldest', timed('0 3 * * *'), { ...awkward, triggers: false });
    await old.saveJob('older', freestyle('true'), { priority: 7 });
    await old.saveJob('whole', freestyle('true'), { copyArtifacts: false, warmUp: 2 });
    const answers = await old.read('/jobs');
    await old.stop();

    const database = await connectTo(old.environment.DATABASE_URL);
    const stored = async () =>
      (await database.query('SELECT id, policy, facts FROM job_versions ORDER BY id'))[0] as never[];
    const [oldest, older, whole]: { id: number; policy: string; facts: string }[] = await stored();
    // Half a surrogate pair, which a server doesn't take as JSON.
    const halfPair = (json: string) => json.replace('{', '{"note":"\\ud800",');
    const store = (id: number, columns: object) =>
      database.query('UPDATE job_versions SET ? WHERE id = ?', [columns, id]);
    await store(oldest.id, {
      policy: without(oldest.policy, LATER_FIELDS),
      facts: halfPair(without(oldest.facts, ['uses', 'triggers', 'sources'])),
    });
    await store(older.id, { policy: halfPair(without(older.policy, ['ageing', 'concurrency'])) });
    await database.query('DELETE FROM job_timers');
    await database.query('ALTER TABLE job_versions DROP factsIncomplete');
    // Twice, as a migration that was interrupted is run again.
    for (const statement of MIGRATION.statements) await database.query(statement);
    for (const statement of MIGRATION.statements.filter((it) => !it.startsWith('ALTER')))
      await database.query(statement);

    const api = await startScheduler(old.environment);
    const after: (typeof whole)[] = await stored();
    // Byte for byte: the keys that a policy had keep their order, and the missing ones follow.
    const completed = (policy: string, fields: string[]) =>
      JSON.stringify({ ...JSON.parse(without(policy, fields)), ...JSON.parse(policy) });
    expect(after.map(({ policy }) => policy)).toEqual([
      completed(oldest.policy, LATER_FIELDS),
      halfPair(completed(older.policy, ['ageing', 'concurrency'])),
      whole.policy,
    ]);
    expect(JSON.parse(after[0].facts)).toEqual(JSON.parse(halfPair(oldest.facts)));
    expect(after.slice(1).map(({ facts }) => facts)).toEqual([older.facts, whole.facts]);
    expect(await api.read('/jobs')).toMatchObject(answers);
    expect((await switchTriggers(api, 'oldest', true)).nextTicks[0]).toMatch(/T03:00:00.000Z$/);
  });
});
