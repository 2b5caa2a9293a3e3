import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, readdir, rename, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { StartError } from '../config/settings';
import { type ChildServer, lastLines, startChild, stopOrphan } from './child-server';
import { findPrograms } from './programs';

const run = promisify(execFile);

const SOCKET = 'socket';
const DRAFT = 'mariadb.new';

export const serverPrograms = () => findPrograms(['mariadbd', 'mariadb-install-db', 'redis-server']);

/**
 * A private server listens only on a socket in a folder that no other user can enter. The folder is a temporary one
 * because a socket's path may be about 100 bytes at most.
 */
async function onSocket(within: string, command: (socket: string) => string[], logFile: string) {
  const folder = await mkdtemp(join(within, 'jsched-'));
  const socket = join(folder, SOCKET);
  const remove = () => rm(folder, { recursive: true, force: true });
  const stop = await startChild(command(socket), socket, logFile).catch(async (error: unknown) => {
    await remove();
    throw error;
  });
  return { query: `socket=${encodeURIComponent(socket)}`, stop: () => stop().then(remove) };
}

/** Stops the servers that were started `within` that folder by a process that is gone. */
export async function stopServersIn(within: string): Promise<void> {
  await Promise.all((await readdir(within)).map((name) => stopOrphan(join(within, name, SOCKET))));
}

const mariaDbFlags = (datadir: string) => [
  '--no-defaults',
  `--datadir=${datadir}`,
  '--innodb-log-file-size=48M',
  ...(process.getuid?.() === 0 ? ['--user=root'] : []),
];

/** Installs into a new folder and then renames that, so that an interrupted first start leaves no half-made database. The
 * installer of such a start may still be running. */
async function install(installer: string, data: string): Promise<void> {
  const folder = dirname(data);
  const draft = await mkdtemp(join(folder, DRAFT));
  // The installer is a shell script that splits paths at spaces, so it gets a relative one.
  const flags = [...mariaDbFlags(`./${basename(draft)}`), '--auth-root-authentication-method=normal'];
  await run(installer, [...flags, '--skip-test-db', '--tmpdir=.'], { cwd: folder }).catch((error: Error) => {
    throw new StartError(`${installer} could not make a database in ${folder}:\n${lastLines(error.message)}`);
  });
  await mkdir(join(draft, 'jsched'));
  await rename(draft, data);
  for (const name of await readdir(folder))
    if (name.startsWith(DRAFT)) await rm(join(folder, name), { recursive: true, force: true, maxRetries: 5 });
}

export const databaseIn = (folder: string): string => join(folder, 'mariadb');

export async function startMariaDb(
  folder: string,
  options = ['--skip-networking'],
  within = tmpdir(),
): Promise<ChildServer> {
  const programs = findPrograms(['mariadbd', 'mariadb-install-db']);
  const data = databaseIn(folder);
  if (!existsSync(data)) await install(programs['mariadb-install-db'], data);
  const { query, stop } = await onSocket(
    within,
    // A server that starts deletes the temporary tables that it finds, which may be another's.
    (socket) => [
      programs.mariadbd,
      ...mariaDbFlags(data),
      `--socket=${socket}`,
      `--tmpdir=${dirname(socket)}`,
      '--max-connections=500',
      ...options,
    ],
    join(folder, 'mariadb.log'),
  );
  return { url: `mysql://root@localhost/jsched?${query}`, stop };
}

export async function startRedis(folder: string, within = tmpdir()): Promise<ChildServer> {
  const server = findPrograms(['redis-server'])['redis-server'];
  const { query, stop } = await onSocket(
    within,
    (socket) => [server, '--port', '0', '--unixsocket', socket, '--save', '', '--dir', folder],
    join(folder, 'redis.log'),
  );
  return { url: `redis://localhost?${query}`, stop };
}
