// A month of made-up builds, written straight into the database, with a webhook delivery for each.
import { DataSource } from 'typeorm';
import { writeHistory } from '../../dist/devtools/demo/history-writer.js';
import { Session } from '../../dist/platform/database/sql.js';
import { loadedEntities } from '../../dist/platform/database/table.js';
import { concurrentJob } from '../../rig/job-xml.mjs';
import { sized } from './inputs.mjs';

export const DAY_MS = 86_400_000;
const DAYS = 28;
const JOBS = sized(500, 25);
const CONTROLLERS = 20;
const TENANTS = ['default', 'default', 'default', 'mobile', 'data'];
const AT_ONCE = 20_000;

const jobNamed = (index) => `team-${index % 25}/job-${index}`;

export async function addSubjects(cluster) {
  const { api } = cluster;
  for (const tenant of ['mobile', 'data']) await api('PUT', `/tenants/${tenant}`, { shared: true });
  for (let index = 0; index < CONTROLLERS; index++) {
    await cluster.addSimulator(`c${index}`, { executors: 4, capabilities: { labels: [`kind-${index % 10}`] } });
  }
  for (let index = 0; index < JOBS; index++) {
    const job = { configXml: concurrentJob('true'), requires: { labels: `kind-${index % 10}` } };
    await api('PUT', `/jobs/${encodeURIComponent(jobNamed(index))}`, job, TENANTS[index % TENANTS.length]);
  }
}

/** The first job has an eighth of the builds, and one build in 10,000 is lost. */
function buildAt(createdAt, serial, random) {
  const share = () => random.between(0, 999_999) / 1_000_000;
  const job = Math.floor(JOBS * share() ** 3);
  const luck = share();
  const status = luck < 0.0001 ? 'lost' : luck < 0.1 ? 'failed' : 'succeeded';
  const startedAt = createdAt + Math.round(60_000 * share() ** 4);
  const finishedAt = startedAt + Math.round(random.around(20_000 + 300 * job, 0.5));
  const controller = `c${(job % 10) + 10 * (serial % 2)}`;
  return {
    job: jobNamed(job),
    status,
    createdAt,
    finishedAt,
    requestedBy: `user-${serial % 199}`,
    metadata: { source: 'portal', ticket: serial },
    attempts: [{ controller, status, createdAt: startedAt, startedAt, finishedAt, warm: luck > 0.2 }],
  };
}

export async function addBuilds(cluster, builds, random) {
  const source = new DataSource({
    type: 'mysql',
    url: cluster.database.url,
    timezone: 'Z',
    entities: loadedEntities(),
  });
  const sql = new Session((await source.initialize()).manager);
  const first = Date.now() - (DAYS + 0.01) * DAY_MS;
  for (let from = 0; from < builds; from += AT_ONCE) {
    const serials = Array.from({ length: Math.min(AT_ONCE, builds - from) }, (_, index) => from + index);
    const at = (serial) => Math.round(first + (serial / builds) * DAYS * DAY_MS);
    await writeHistory(
      sql,
      serials.map((serial) => buildAt(at(serial), serial, random)),
    );
    await sql.execute(
      `INSERT INTO deliveries (tenant, buildId, webhookId, sequence, type, url, receiver, origin, body, status, createdAt)
       SELECT tenant, id, 0, 1, CONCAT('build.', status), 'https://portal.example', '', '', '{}',
         IF(id % 10000 = 0, 'failed', 'delivered'), finishedAt FROM builds WHERE id > ?`,
      [from],
    );
  }
  await source.destroy();
}
