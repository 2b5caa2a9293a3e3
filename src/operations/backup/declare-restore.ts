import { EXIT, Failure } from '../../platform/commands/failure';
import { type Environment, Settings } from '../../platform/config/settings';
import { databaseFault, databaseOptions } from '../../platform/database/connection-options';
import { newDataSource } from '../../platform/database/data-source';
import { isTableMissing } from '../../platform/database/database-errors';
import { DECLARE_RESTORE } from '../../platform/database/restore-marker';
import { dataFolderOf } from '../../platform/embedded/data-folder';
import { withExistingServer } from './private-database';

/** Marks the database as restored, without migrating it. Running instances restart, and a start handles the restore. */
export async function declareRestore(environment: Environment): Promise<void> {
  const folder = dataFolderOf(environment);
  if (folder) {
    await withExistingServer(folder, environment, ({ connection }) => connection.query(DECLARE_RESTORE));
    return;
  }
  const source = newDataSource(databaseOptions(new Settings(environment).env.DATABASE_URL, new Set()));
  try {
    await (await source.initialize()).query(DECLARE_RESTORE);
  } catch (error) {
    if (isTableMissing(error)) throw new Failure("DATABASE_URL leads to no scheduler's data.", EXIT.notFound);
    const { message, cure } = databaseFault(error);
    throw new Failure(`DATABASE_URL can't be used: ${message}.${cure ? `\n${cure}` : ''}`, EXIT.fault);
  } finally {
    if (source.isInitialized) await source.destroy();
  }
}
