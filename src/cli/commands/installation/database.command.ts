import { Command } from 'nest-commander';
import { Failure } from '../../../platform/commands/failure';
import { CommandGroup, Verb } from '../../base-commands';
import { Output } from '../../terminal/output';

const NEXT = 'The scheduler holds the onLoss: never builds that may have run since; "jsched held list" shows them.';

async function privateDatabase() {
  const { dataFolderOf } = await import('../../../platform/embedded/data-folder.js');
  const folder = dataFolderOf(process.env);
  if (folder) return { folder, ...(await import('../../../operations/backup/private-database.js')) };
  throw new Failure(
    'This is for the private database in JSCHED_DATA_DIR, and DATABASE_URL or REDIS_URL is set. ' +
      "Use your server's own programs, as docs/operating/backups.md shows.",
  );
}

@Command({ name: 'database', description: 'Back up and restore. Takes the settings of "jsched serve", and no token' })
export class DatabaseCommand extends CommandGroup {
  constructor(private readonly output: Output) {
    super();
  }

  @Verb('dump <file>', 'Write the private database to a file; the scheduler may be running', {
    notes: 'Keep the secret key too: the file is of no use without it.',
    examples: ['database dump jsched.sql'],
  })
  async dump(file: string): Promise<void> {
    const { folder, withExistingServer } = await privateDatabase();
    const { dumpDatabase: dump } = await import('../../../operations/backup/database-dump.js');
    await withExistingServer(folder, process.env, (database) => dump(database, file));
    this.output.done({ file }, `The database is in ${file}.`);
  }

  @Verb('load <file>', 'Replace the private database with a dump; stop the scheduler first', {
    examples: ['database load jsched.sql'],
  })
  async load(file: string): Promise<void> {
    const { withOwnServer } = await privateDatabase();
    const { loadDatabase: load } = await import('../../../operations/backup/database-dump.js');
    await withOwnServer(process.env, (database) => load(database, file));
    this.output.done({ file }, `${file} is loaded. ${NEXT}`);
  }

  @Verb('restored', 'Say that the database has gone back in time, as by a disk snapshot or a lossy failover', {
    notes: 'Run it before the scheduler starts. A dump that was loaded is noticed without it.',
    examples: ['database restored'],
  })
  async restored(): Promise<void> {
    const { declareRestore } = await import('../../../operations/backup/declare-restore.js');
    await declareRestore(process.env);
    this.output.done({ restored: true }, `The database is marked as restored. ${NEXT}`);
  }
}
