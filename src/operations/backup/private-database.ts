import { type Connection, createConnection } from 'mysql2/promise';
import { completeEnvironment } from '../../platform/embedded/complete-environment';
import { readDataFolder } from '../../platform/embedded/data-folder';
import { type Environment, presentValues } from '../../platform/config/settings';
import { parseDatabaseUrl } from '../../platform/config/store-urls';
import { EXIT, Failure } from '../../platform/commands/failure';

/** The MariaDB in JSCHED_DATA_DIR, while it runs. */
export interface PrivateDatabase {
  socket: string;
  name: string;
  connection: Connection;
  /** With what the data folder supplies. */
  environment: Environment;
}

type Work = (database: PrivateDatabase) => Promise<unknown>;

async function withServer(environment: Environment, work: Work): Promise<void> {
  const { socket: path, database: name, username: user } = parseDatabaseUrl(environment['DATABASE_URL'] ?? '');
  const socket = path ?? '';
  const connection = await createConnection({ socketPath: socket, user, database: name });
  await work({ socket, name, connection, environment }).finally(() => connection.destroy());
}

/** Starts the server for `work` alone, and makes it if need be. Fails while a scheduler runs on the folder. */
export async function withOwnServer(environment: Environment, work: Work): Promise<void> {
  const stores = await completeEnvironment(environment);
  await withServer(stores.environment, work).finally(() => stores.stop());
}

/** Uses the server of a scheduler that is running, or starts it. */
export async function withExistingServer(folder: string, environment: Environment, work: Work): Promise<void> {
  const { hasDatabase, supplies } = await readDataFolder(folder);
  if (!hasDatabase)
    throw new Failure(`${folder} holds no database. Set JSCHED_DATA_DIR as it is for "jsched serve".`, EXIT.notFound);
  if (!supplies['DATABASE_URL']) return withOwnServer(environment, work);
  await withServer({ ...supplies, ...presentValues(environment) }, work);
}
