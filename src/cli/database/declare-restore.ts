import { Clock } from '../../platform/clock';
import { Database } from '../../platform/database';
import { Log } from '../../platform/log';
import { BREAK_SEAL } from '../../platform/seal';
import { type Environment, Settings } from '../../platform/settings';
import { isPrivate, withExistingServer } from './private-database';

/** Marks the database as restored. The next start deals with that, and running instances start again. */
export async function declareRestore(environment: Environment): Promise<void> {
  if (isPrivate(environment)) return withExistingServer(environment, ({ connection }) => connection.query(BREAK_SEAL));
  const database = new Database(new Settings(environment), new Clock(), new Log('silent'), []);
  await database.open();
  await database.execute(BREAK_SEAL).finally(() => database.close());
}
