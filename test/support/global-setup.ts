import { mkdtemp, rm, statfs } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { startMariaDb, startRedis } from '../../src/platform/embedded/servers';
import { startMySql } from './mysql';

const MEMORY = '/dev/shm';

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
  const startDatabase = { mariadb: startMariaDb, mysql: startMySql }[kind];
  if (!startDatabase) throw new Error(`TEST_DATABASE must be mariadb or mysql, not "${kind}"`);
  const folder = await mkdtemp(join(await fastestFolder(), 'jsched-test-'));
  const redis = await startRedis(folder);
  const database = process.env.TEST_DATABASE_URL ? undefined : await startDatabase(folder);
  process.env.TEST_REDIS_URL = redis.url;
  process.env.TEST_DATABASE_URL ??= database.url;
  globalThis.stopTestServers = async () => {
    await Promise.all([redis.stop(), database?.stop()]);
    await rm(folder, { recursive: true });
  };
}
