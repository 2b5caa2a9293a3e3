import { existsSync } from 'node:fs';
import { readFile, realpath, writeFile } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { type Connection, createConnection, type RowDataPacket } from 'mysql2/promise';
import { completeEnvironment } from '../../platform/embedded/data-dir';
import { type Environment, presentValues } from '../../platform/settings';
import { parseDatabaseUrl } from '../../platform/store-urls';
import { EXIT, Failure } from '../failure';

/** The MariaDB in JSCHED_DATA_DIR, while it runs. */
export interface PrivateDatabase {
  socket: string;
  name: string;
  connection: Connection;
}

type Work = (database: PrivateDatabase) => Promise<unknown>;

const folderOf = (environment: Environment) => resolve(presentValues(environment)['JSCHED_DATA_DIR'] ?? '.jsched');
const addressFile = (environment: Environment) => join(folderOf(environment), 'database-url');

export function isPrivate(environment: Environment): boolean {
  const { DATABASE_URL, REDIS_URL } = presentValues(environment);
  return !DATABASE_URL && !REDIS_URL;
}

/** Lets other commands find the private server, whose socket is another at each start. */
export async function noteAddress(given: Environment, completed: Environment): Promise<void> {
  if (isPrivate(given)) await writeFile(addressFile(given), `${completed['DATABASE_URL']}\n`, { mode: 0o600 });
}

async function connect(url = ''): Promise<PrivateDatabase> {
  const { socket, database: name, username: user } = parseDatabaseUrl(url.trim());
  const socketPath = socket ?? '';
  return { socket: socketPath, name, connection: await createConnection({ socketPath, user, database: name }) };
}

/** A copy of a data folder has the address of the original's server, so the server is asked whose it is. */
async function running(environment: Environment, data: string): Promise<PrivateDatabase | undefined> {
  const found = await readFile(addressFile(environment), 'utf8')
    .then(connect)
    .catch(() => undefined);
  if (!found) return undefined;
  const [[server]] = await found.connection.query<RowDataPacket[]>('SELECT @@datadir AS data');
  if ((await realpath(String(server?.['data']))) === (await realpath(data))) return found;
  found.connection.destroy();
  return undefined;
}

/** Starts the server for `work` alone, and makes it if need be. Fails while a scheduler runs on the folder. */
export async function withOwnServer(environment: Environment, work: Work): Promise<void> {
  const stores = await completeEnvironment(environment);
  try {
    const database = await connect(stores.environment['DATABASE_URL']);
    await work(database).finally(() => database.connection.destroy());
  } finally {
    await stores.stop();
  }
}

/** Uses the server of a scheduler that is running, or starts it. */
export async function withExistingServer(environment: Environment, work: Work): Promise<void> {
  const folder = folderOf(environment);
  const data = join(folder, 'mariadb');
  if (!existsSync(data))
    throw new Failure(`${folder} holds no database. Set JSCHED_DATA_DIR as it is for "jsched serve".`, EXIT.notFound);
  const database = await running(environment, data);
  if (!database) return withOwnServer(environment, work);
  await work(database).finally(() => database.connection.destroy());
}
