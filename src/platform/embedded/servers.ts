import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, rename, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { type ChildServer, findProgram, startChild } from './child-server';

const run = promisify(execFile);

/**
 * A private server listens only on a socket in a folder that no other user can enter. The folder is a temporary one
 * because a socket's path may be 107 bytes at most.
 */
async function onSocket(command: (socket: string) => string[], logFile: string) {
  const folder = await mkdtemp(join(tmpdir(), 'jsched-'));
  const socket = join(folder, 'socket');
  const remove = () => rm(folder, { recursive: true, force: true });
  const stop = await startChild(command(socket), socket, logFile).catch(async (error: unknown) => {
    await remove();
    throw error;
  });
  return { query: `socket=${encodeURIComponent(socket)}`, stop: () => stop().then(remove) };
}

export async function startMariaDb(folder: string, options = ['--skip-networking']): Promise<ChildServer> {
  const server = findProgram('mariadbd');
  const data = join(folder, 'mariadb');
  const common = (datadir: string) => [
    '--no-defaults',
    `--datadir=${datadir}`,
    '--innodb-log-file-size=48M',
    ...(process.getuid?.() === 0 ? ['--user=root'] : []),
  ];
  if (!existsSync(data)) {
    // Made aside and moved in, so that an interrupted first start leaves no half-made database.
    const fresh = `${data}.new`;
    await rm(fresh, { recursive: true, force: true });
    await mkdir(fresh, { recursive: true });
    // The installer is a shell script that splits paths at spaces, so it gets a relative one.
    await run(
      findProgram('mariadb-install-db'),
      [...common('./mariadb.new'), '--auth-root-authentication-method=normal', '--skip-test-db', '--tmpdir=.'],
      { cwd: folder },
    );
    await mkdir(join(fresh, 'jsched'));
    await rename(fresh, data);
  }
  const { query, stop } = await onSocket(
    // A server that starts deletes the temporary tables that it finds, which may be another's.
    (socket) => [
      server,
      ...common(data),
      `--socket=${socket}`,
      `--tmpdir=${dirname(socket)}`,
      '--max-connections=500',
      ...options,
    ],
    join(folder, 'mariadb.log'),
  );
  return { url: `mysql://root@localhost/jsched?${query}`, stop };
}

export async function startRedis(folder: string): Promise<ChildServer> {
  const server = findProgram('redis-server');
  const { query, stop } = await onSocket(
    (socket) => [server, '--port', '0', '--unixsocket', socket, '--save', '', '--dir', folder],
    join(folder, 'redis.log'),
  );
  return { url: `redis://localhost?${query}`, stop };
}
