import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { open, rename, rm } from 'node:fs/promises';
import { text } from 'node:stream/consumers';
import { EXIT, Failure } from '../../platform/commands/failure';
import { unreadableFile } from '../../platform/commands/files';
import { Settings } from '../../platform/config/settings';
import { Keyring } from '../../platform/crypto/keyring';
import { refusalText } from '../../platform/database/schema-check';
import { messageOf } from '../../platform/logging/log';
import { DumpStagingRepository, INCOMING_DATABASE } from './dump-staging.repository';
import { readKeyIdsOfDump } from './key-ids.queries';
import type { PrivateDatabase } from './private-database';

/* `jsched database dump` and `load`: backups of the private database, made with MariaDB's own client programs. */

/** Runs one of MariaDB's clients on the private server. Returns its error message, or null if it succeeds. */
async function runClient(
  [program, ...flags]: [string, ...string[]],
  { socket }: PrivateDatabase,
  files: { input?: number; output?: number },
): Promise<string | null> {
  const login = ['--no-defaults', `--socket=${socket}`, '--user=root', '--max-allowed-packet=1G'];
  const child = spawn(program, [...login, ...flags], {
    stdio: [files.input ?? 'ignore', files.output ?? 'ignore', 'pipe'],
  });
  const stderr = child.stderr ? text(child.stderr) : '';
  const [code] = await once(child, 'close').catch(() => {
    throw new Failure(`${program} can't be run. It comes with MariaDB's client programs.`, EXIT.fault);
  });
  // The client repeats a statement that fails, and that may be megabytes of data.
  return code === 0 ? null : ((await stderr).trim().split('\n').at(-1) ?? '').slice(0, 300);
}

/** The file appears only when it is complete, so a failure leaves an earlier backup of that name as it was. */
export async function dumpDatabase(database: PrivateDatabase, path: string): Promise<void> {
  const draft = `${path}.${process.pid}.part`;
  const unwritable = (error: unknown) => Promise.reject(new Failure(`${path} can't be written: ${messageOf(error)}`));
  const file = await open(draft, 'wx', 0o600).catch(unwritable);
  try {
    const fault = await runClient(['mariadb-dump', '--single-transaction', '--hex-blob', database.name], database, {
      output: file.fd,
    });
    if (fault !== null) throw new Failure(`The dump failed: ${fault}`, EXIT.fault);
    await file.sync();
    await rename(draft, path).catch(unwritable);
  } finally {
    await file.close();
    await rm(draft, { force: true });
  }
}

/** Loads a dump into a staging database and checks it there. Only a good dump replaces the live tables. */
export async function loadDatabase(database: PrivateDatabase, path: string): Promise<void> {
  const staging = new DumpStagingRepository(database.connection);
  const refuse = (why: string) => new Failure(`${path} was not loaded, and nothing has changed. ${why}`);

  const file = await open(path).catch((error: unknown) => Promise.reject(unreadableFile(path, error)));
  try {
    await staging.createStagingDatabases();
    const fault = await runClient(['mariadb', '--one-database', INCOMING_DATABASE], database, { input: file.fd });
    if (fault !== null) throw refuse(fault);
    await staging.useIncoming();
    const verdict = await staging.checkSchema();
    if (await staging.isIncomingEmpty()) throw refuse('It is not a dump of one database, made without --databases.');
    if (['incomplete', 'unrecorded'].includes(verdict.state)) throw refuse('It is cut short, or lacks tables.');
    if (!verdict.usable) throw refuse(refusalText(verdict));
    const keys = await readKeyIdsOfDump(database.connection);
    const wrongKey = keys && Keyring.of(new Settings(database.environment)).faultWith(keys);
    if (wrongKey)
      throw refuse(
        `${wrongKey.message} Put the dump's key in JSCHED_OLD_SECRET_KEY, for this command and for the scheduler. Earlier keys are in former-keys of JSCHED_DATA_DIR.`,
      );
    await staging.swapIncomingWith(database.name);
  } finally {
    await file.close();
    await staging.dropStagingDatabases();
  }
}
