import { type Connection, createConnection } from 'mysql2/promise';
import { EXIT, Failure } from '../../platform/commands/failure';
import { type Environment, presentValues } from '../../platform/config/settings';
import { parseDatabaseUrl } from '../../platform/config/store-urls';
import { completeEnvironment } from '../../platform/embedded/complete-environment';
import { readDataFolder } from '../../platform/embedded/data-folder';

/** The MariaDB in JSCHED_DATA_DIR, while it runs. */
export interface PrivateDatabase {
  socket: string;
  name: string;
  connection: Connection;
  /** The process's environment, with the settings that the data folder supplies. */
  environment: Environment;
}

type Work<Result> = (database: PrivateDatabase) => Promise<Result>;

async function withServer<Result>(environment: Environment, work: Work<Result>): Promise<Result> {
  const { socket: path, database: name, username: user } = parseDatabaseUrl(environment['DATABASE_URL'] ?? '');
  const socket = path ?? '';
  const connection = await createConnection({ socketPath: socket, user, database: name });
  return work({ socket, name, connection, environment }).finally(() => connection.destroy());
}

/** Starts the server only for `work`, and creates the database if need be. Fails while a scheduler runs on the folder. */
export async function withOwnServer<Result>(environment: Environment, work: Work<Result>): Promise<Result> {
  const stores = await completeEnvironment(environment);
  return withServer(stores.environment, work).finally(() => stores.stop());
}

/** Uses the server of a running scheduler, or else starts the server only for `work`. */
export async function withExistingServer<Result>(
  folder: string,
  environment: Environment,
  work: Work<Result>,
): Promise<Result> {
  const { hasDatabase, supplies } = await readDataFolder(folder);
  if (!hasDatabase)
    throw new Failure(`${folder} holds no database. Set JSCHED_DATA_DIR as it is for "jsched serve".`, EXIT.notFound);
  if (!supplies['DATABASE_URL']) return withOwnServer(environment, work);
  return withServer({ ...supplies, ...presentValues(environment) }, work);
}
