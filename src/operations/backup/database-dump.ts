import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { open, rename, rm } from 'node:fs/promises';
import { text } from 'node:stream/consumers';
import type { RowDataPacket } from 'mysql2/promise';
import { type KeyIds, Keyring } from '../../platform/crypto/keyring';
import { messageOf } from '../../platform/logging/log';
import { checkSchema, refusalText } from '../../platform/database/schema-check';
import { DECLARE_RESTORE } from '../../platform/database/restore-marker';
import { Settings } from '../../platform/config/settings';
import { EXIT, Failure } from '../../platform/commands/failure';
import { unreadableFile } from '../../platform/commands/files';
import type { PrivateDatabase } from './private-database';

const [INCOMING, OUTGOING] = ['jsched_incoming', 'jsched_outgoing'];

/** Runs one of MariaDB's clients on the private server. Gives its complaint, if it fails. */
async function runClient(
  [program, ...flags]: [string, ...string[]],
  { socket }: PrivateDatabase,
  files: { input?: number; output?: number },
): Promise<string | null> {
  const login = ['--no-defaults', `--socket=${socket}`, '--user=root', '--max-allowed-packet=1G'];
  const child = spawn(program, [...login, ...flags], {
    stdio: [files.input ?? 'ignore', files.output ?? 'ignore', 'pipe'],
  });
  const said = child.stderr ? text(child.stderr) : '';
  const [code] = await once(child, 'close').catch(() => {
    throw new Failure(`${program} can't be run. It comes with MariaDB's client programs.`, EXIT.fault);
  });
  // The client repeats a statement that fails, and that may be megabytes of data.
  return code === 0 ? null : ((await said).trim().split('\n').at(-1) ?? '').slice(0, 300);
}

/** The file appears only when it is whole, so a failure leaves an earlier backup of that name as it was. */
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

/** Loads it aside and checks it, and only then puts it in place, in one statement. */
export async function loadDatabase(database: PrivateDatabase, path: string): Promise<void> {
  const { connection, name } = database;
  const select = async (statement: string) => (await connection.query<RowDataPacket[]>(statement))[0];
  const moves = async (from: string, to: string) =>
    (await select(`SELECT table_name AS name FROM information_schema.tables WHERE table_schema = '${from}'`)).map(
      (table) => connection.format('??.?? TO ??.??', [from, table['name'], to, table['name']]),
    );
  const tidy = async () => {
    for (const aside of [INCOMING, OUTGOING]) await connection.query(`DROP DATABASE IF EXISTS ${aside}`);
  };
  const refuse = (why: string) => new Failure(`${path} was not loaded, and nothing has changed. ${why}`);

  const file = await open(path).catch((error: unknown) => Promise.reject(unreadableFile(path, error)));
  try {
    await tidy();
    for (const aside of [INCOMING, OUTGOING]) await connection.query(`CREATE DATABASE ${aside}`);
    const fault = await runClient(['mariadb', '--one-database', INCOMING], database, { input: file.fd });
    if (fault !== null) throw refuse(fault);
    await connection.query(`USE ${INCOMING}`);
    const verdict = await checkSchema(select);
    const incoming = await moves(INCOMING, name);
    if (incoming.length === 0) throw refuse('It is not a dump of one database, made without --databases.');
    if (['incomplete', 'unrecorded'].includes(verdict.state)) throw refuse('It is cut short, or lacks tables.');
    if (!verdict.usable) throw refuse(refusalText(verdict));
    const [keys] = await select('SELECT * FROM installation');
    const wrongKey = keys && Keyring.of(new Settings(database.environment)).faultWith(keys as KeyIds);
    if (wrongKey)
      throw refuse(
        `${wrongKey.message} Put the dump's key in JSCHED_OLD_SECRET_KEY, for this command and for the scheduler. Earlier keys are in former-keys of JSCHED_DATA_DIR.`,
      );
    await connection.query(DECLARE_RESTORE);
    await connection.query(`RENAME TABLE ${[...(await moves(name, OUTGOING)), ...incoming].join(', ')}`);
  } finally {
    await file.close();
    await tidy();
  }
}
