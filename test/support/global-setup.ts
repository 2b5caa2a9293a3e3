import { mkdtemp, rm, statfs } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { startMariaDb, startRedis } from '../../src/platform/embedded/servers';
import { startMySql } from './mysql';

const MEMORY = '/dev/shm';
/** These halve the processor time that making and dropping a test's tables costs. */
const CHEAP_TABLES = ['--innodb-file-per-table=0', '--innodb-stats-persistent=0', '--skip-sync-frm'];
/** The workers inherit these. Each starts hundreds of servers, and in a small heap collects garbage all the time. */
const ROOMY_HEAP = ['--min-semi-space-size=32', '--max-semi-space-size=64', '--initial-old-space-size=600'];

/** Each test makes a database and migrates it, which takes seven times as long on a disk as in memory. */
export async function fastestFolder() {
  const free = await statfs(MEMORY).then(
    ({ bavail, bsize }) => bavail * bsize,
    () => 0,
  );
  return free > 2 * 1024 ** 3 ? MEMORY : tmpdir();
}

/** One database server and one Redis serve all tests: MariaDB, MySQL with TEST_DATABASE=mysql, or TEST_DATABASE_URL. */
export default async function globalSetup() {
  const kind = process.env.TEST_DATABASE ?? 'mariadb';
  const mariadb = (folder: string) => startMariaDb(folder, ['--skip-networking', ...CHEAP_TABLES]);
  const startDatabase = { mariadb, mysql: startMySql }[kind];
  if (!startDatabase) throw new Error(`TEST_DATABASE must be mariadb or mysql, not "${kind}"`);
  const folder = await mkdtemp(join(await fastestFolder(), 'jsched-test-'));
  const redis = await startRedis(folder);
  const database = process.env.TEST_DATABASE_URL ? undefined : await startDatabase(folder);
  process.execArgv.push(...ROOMY_HEAP);
  process.env.TEST_REDIS_URL = redis.url;
  process.env.TEST_DATABASE_PREFIX = 'test_';
  process.env.TEST_DATABASE_URL ??= database.url;
  globalThis.stopTestServers = async () => {
    await Promise.all([redis.stop(), database?.stop()]);
    await rm(folder, { recursive: true });
  };
}
