import { dataAccessFaults } from '../../scripts/check-data-access';

const ENTITIES = {
  'src/jobs/job.entity.ts': "@Entity('jobs')\nexport class Job {}",
  'src/builds/lifecycle/build.entity.ts': "@Entity('builds')\nexport class Build {}",
};

const faultsOf = (path: string, source: string, tables = ['jobs', 'builds']) =>
  dataAccessFaults(new Map(Object.entries({ ...ENTITIES, [`src/${path}`]: source })), tables);

it.each([
  ['jobs/jobs.repository.ts', "tx.execute('UPDATE jobs SET name = ?')"],
  ['jobs/jobs.repository.ts', 'this.database.manager.insert(Job, job)'],
  ['builds/search.queries.ts', "sql.rows('SELECT * FROM builds JOIN jobs')"],
  ['operations/doctor/checks/jobs.ts', "sql.rows('SELECT * FROM jobs')"],
  ['jobs/jobs.service.ts', 'this.cache.set(id, job); throw new Error("Select a job, or update it")'],
])('%s may hold %s', (path, source) => {
  expect(faultsOf(path, source)).toEqual([]);
});

it.each([
  ['jobs/jobs.service.ts', 'const text = `SELECT ${columns} FROM jobs`', 'belong in a *.repository.ts'],
  ['jobs/jobs.service.ts', 'this.database.manager.find(Job)', 'belong in a *.repository.ts'],
  ['jobs/jobs.queries.ts', "tx.execute('DELETE FROM jobs')", 'may write jobs'],
  ['builds/lifecycle/builds.repository.ts', "tx.execute('UPDATE jobs SET name = ?')", 'may write jobs'],
  ['builds/lifecycle/builds.repository.ts', 'tx.set(Job, 1, {})', 'may write jobs'],
  ['builds/lifecycle/builds.repository.ts', 'tx.execute(`DELETE FROM ${table}`)', 'may write'],
  ['operations/doctor/checks/jobs.ts', "sql.execute('DELETE FROM jobs')", 'may write jobs'],
  ['builds/lifecycle/builds.repository.ts', "sql.rows('SELECT * FROM jobs')", 'belongs in a *.queries.ts'],
  ['jobs/jobs.queries.ts', "sql.rows('SELECT * FROM jobs JOIN builds')", 'belongs to a later area'],
  ['queue/job.entity.ts', "@Entity('jobs')\nexport class QueuedJob {}", 'declared twice'],
])('%s may not hold %s', (path, source, fault) => {
  expect(faultsOf(path, source)).toContainEqual(expect.stringContaining(fault));
});

it('a table needs an entity', () => {
  expect(faultsOf('main.ts', '', ['jobs', 'locks'])).toEqual(['migrations: locks has no entity']);
});
