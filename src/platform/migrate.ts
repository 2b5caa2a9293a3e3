import { readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { type DataSource, MigrationExecutor, type MigrationInterface } from 'typeorm';
import type { Log } from './log';
import { StartError } from './settings';
import { isColumnOrKeyThere } from './sql';

const FOLDER = join(__dirname, '../../migrations');
const LOCK = "CONCAT('jsched-migrate-', CRC32(DATABASE()))";

/** DDL is not rolled back, so every statement in a file must be safe to run again, or be an ALTER that adds a column or a key. */
async function load(file: string): Promise<MigrationInterface> {
  const statements = (await readFile(join(FOLDER, file), 'utf8')).split(/;\s*$/m).filter((text) => text.trim());
  return {
    // TypeORM orders migrations by the last 13 digits of their names.
    name: `${file}-${file.slice(0, 4).padStart(13, '0')}`,
    up: async (runner) => {
      for (const statement of statements) {
        // MySQL has no ADD COLUMN IF NOT EXISTS. An ALTER is done whole or not at all.
        await runner.query(statement).catch((error: unknown) => {
          if (!isColumnOrKeyThere(error)) throw error;
        });
      }
    },
    down: () => Promise.reject(new Error('migrations only go forward')),
  };
}

/** Brings the schema up to date. Instances that start together take turns. */
export async function migrate(source: DataSource, log: Log): Promise<void> {
  const files = (await readdir(FOLDER)).filter((file) => file.endsWith('.sql'));
  source.migrations.splice(0, Infinity, ...(await Promise.all(files.map(load))));
  const runner = source.createQueryRunner();
  try {
    const [{ held }] = (await runner.query(`SELECT GET_LOCK(${LOCK}, 600) AS held`)) as [{ held: number }];
    if (Number(held) !== 1) throw new StartError('Another instance has been migrating the database for 10 minutes.');
    const executor = new MigrationExecutor(source, runner);
    executor.transaction = 'none';
    for (const { name } of await executor.executePendingMigrations()) log.info('migrated', { migration: name });
  } finally {
    await runner.query(`DO RELEASE_LOCK(${LOCK})`).catch(() => undefined);
    await runner.release();
  }
}
