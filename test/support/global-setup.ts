import { mkdtemp, rm, statfs } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { startMariaDb, startRedis } from '../../src/platform/embedded/servers';

const MEMORY = '/dev/shm';

/** Each test makes a database and migrates it, which takes seven times as long on a disk as in memory. */
export async function fastestFolder() {
  const free = await statfs(MEMORY).then(
    ({ bavail, bsize }) => bavail * bsize,
    () => 0,
  );
  return free > 2 * 1024 ** 3 ? MEMORY : tmpdir();
}

/** One MariaDB and one Redis serve all tests. TEST_DATABASE_URL names another server, such as MySQL, to use instead. */
export default async function globalSetup() {
  const folder = await mkdtemp(join(await fastestFolder(), 'jsched-test-'));
  const redis = await startRedis(folder);
  const database = process.env.TEST_DATABASE_URL ? undefined : await startMariaDb(folder);
  process.env.TEST_REDIS_URL = redis.url;
  process.env.TEST_DATABASE_URL ??= database.url;
  globalThis.stopTestServers = async () => {
    await Promise.all([redis.stop(), database?.stop()]);
    await rm(folder, { recursive: true });
  };
}
