import { randomBytes } from 'node:crypto';
import { createConnection } from 'mysql2/promise';
import { parseDatabaseUrl } from '../../src/platform/config/store-urls';
import { onCleanup } from './cleanup';

export async function connectTo(url: string) {
  const { socket, username, password, host, port, database } = parseDatabaseUrl(url);
  const connection = await createConnection({
    socketPath: socket ?? undefined,
    user: username,
    password,
    host,
    port,
    database,
    timezone: 'Z',
  });
  onCleanup(() => connection.destroy());
  return connection;
}

/** The URL of an empty database on the shared server. */
export async function newDatabase() {
  const url = new URL(process.env.TEST_DATABASE_URL);
  const connection = await connectTo(url.href);
  const name = `test_${randomBytes(6).toString('hex')}`;
  await connection.query(`CREATE DATABASE ${name}`);
  onCleanup(() => connection.query(`DROP DATABASE ${name}`));
  url.pathname = `/${name}`;
  return url.href;
}
