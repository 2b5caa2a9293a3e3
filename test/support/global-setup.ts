import { randomBytes } from 'node:crypto';
import { statfs } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { MariaDb } from '../../rig/mariadb.mjs';
import { RedisServer } from '../../rig/redis.mjs';
import { Sandbox } from '../../rig/sandbox.mjs';
import { connect } from './connect';
import { startMySql } from './mysql';

const MEMORY = '/dev/shm';
/** These halve the processor time that making and dropping a test's tables costs. */
const CHEAP_TABLES = ['--innodb-file-per-table=0', '--innodb-stats-persistent=0', '--skip-sync-frm'];
/** The workers inherit these. Each starts hundreds of servers, and in a small heap collects garbage all the time. */
const ROOMY_HEAP = ['--min-semi-space-size=32', '--max-semi-space-size=64', '--initial-old-space-size=600'];

/** Making and emptying tables takes seven times as long on a disk as in memory. */
export async function fastestFolder() {
  const free = await statfs(MEMORY).then(
    ({ bavail, bsize }) => bavail * bsize,
    () => 0,
  );
  return free > 2 * 1024 ** 3 ? MEMORY : tmpdir();
}

/** The workers leave the databases that they kept for reuse. */
async function dropTestDatabases(url: string) {
  const connection = await connect(url, { rowsAsArray: true });
  const names = ((await connection.query('SHOW DATABASES'))[0] as string[][]).flat();
  for (const name of names.filter((it) => it.startsWith(process.env.TEST_DATABASE_PREFIX)))
    await connection.query(`DROP DATABASE ${name}`);
  await connection.end();
}

/** One database server and one Redis serve all tests: MariaDB, MySQL with TEST_DATABASE=mysql, or TEST_DATABASE_URL. */
export default async function globalSetup() {
  const kind = process.env.TEST_DATABASE ?? 'mariadb';
  const mariadb = (sandbox: Sandbox) => MariaDb.start(sandbox, { flags: CHEAP_TABLES });
  const startDatabase = { mariadb, mysql: startMySql }[kind];
  if (!startDatabase) throw new Error(`TEST_DATABASE must be mariadb or mysql, not "${kind}"`);
  const sandbox = new Sandbox(await fastestFolder());
  sandbox.failure.catch(console.error);
  const external = process.env.TEST_DATABASE_URL;
  process.execArgv.push(...ROOMY_HEAP);
  process.env.TEST_REDIS_URL = (await RedisServer.start(sandbox)).url;
  process.env.TEST_DATABASE_URL = external ?? (await startDatabase(sandbox)).url;
  process.env.TEST_DATABASE_PREFIX = `test_${randomBytes(3).toString('hex')}`;
  globalThis.stopTestServers = async () => {
    await sandbox.close();
    if (external) await dropTestDatabases(external);
  };
}
