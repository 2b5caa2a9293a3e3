import { randomBytes } from 'node:crypto';
import { onCleanup } from './cleanup';
import { connect } from './connect';

/** A connection that is closed after the test. */
export async function connectTo(url: string) {
  const connection = await connect(url);
  onCleanup(() => connection.destroy());
  return connection;
}

export const newDatabaseName = () => `${process.env.TEST_DATABASE_PREFIX}${randomBytes(4).toString('hex')}`;

export const urlOf = (database: string) =>
  Object.assign(new URL(process.env.TEST_DATABASE_URL), { pathname: `/${database}` }).href;

/** The URL of an empty database on the shared server. */
export async function newDatabase() {
  const connection = await connectTo(process.env.TEST_DATABASE_URL);
  const name = newDatabaseName();
  await connection.query(`CREATE DATABASE ${name}`);
  onCleanup(() => connection.query(`DROP DATABASE ${name}`));
  return urlOf(name);
}
