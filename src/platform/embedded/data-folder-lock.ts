import { once } from 'node:events';
import { lstat, mkdtemp, readlink, realpath, rm, symlink } from 'node:fs/promises';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { basename, join, resolve } from 'node:path';
import { StartError } from '../config/settings';
import { digest } from '../crypto/digest';
import { listens } from './child-server';
import { stopServersIn } from './servers';

/** With our folders below it, a socket's path is then 103 bytes, the most that macOS takes. */
const LONGEST_TMPDIR = 60;

export interface DataFolderLock {
  /** A private temporary folder for the servers' sockets. */
  sockets: string;
  release(): Promise<void>;
}

/** A listening socket is a lock that the system releases when its holder dies. */
const lockIn = (sockets: string) => join(sockets, 'lock');

const targetOf = (link: string) => readlink(link).catch(() => undefined);

const linked = (target: string, link: string) =>
  symlink(target, link).then(
    () => true,
    (error: NodeJS.ErrnoException) => (error.code === 'EEXIST' ? false : Promise.reject(error)),
  );

/** Ends and removes what a killed jsched left. After a reboot, a folder of that name may be anyone's. */
async function removeLeftovers(sockets: string, folder: string): Promise<void> {
  if (await listens(lockIn(sockets)))
    throw new StartError(`JSCHED_DATA_DIR ${folder} is in use by another jsched. Stop it, or choose another.`);
  const found = await lstat(sockets).catch(() => undefined);
  if (!found?.isDirectory() || found.uid !== process.getuid?.()) return;
  await stopServersIn(sockets);
  await rm(sockets, { recursive: true, force: true });
}

/** Locks a data folder for this process. The link `running` in the folder leads to the sockets of the process that has the lock. */
export async function lockDataFolder(folder: string): Promise<DataFolderLock> {
  const temporary = resolve(tmpdir());
  if (Buffer.byteLength(temporary) > LONGEST_TMPDIR)
    throw new StartError(`TMPDIR is too long to hold a socket. Set it to a path of at most ${LONGEST_TMPDIR} bytes.`);
  const prefix = `jsched-${digest(await realpath(folder)).slice(0, 8)}`;
  const sockets = await mkdtemp(join(temporary, prefix)).catch((error: Error) => {
    throw new StartError(`TMPDIR can't be used: ${error.message}`);
  });
  const link = join(folder, 'running');
  const lock = createServer((client) => client.destroy()).listen(lockIn(sockets));
  const release = async () => {
    if ((await targetOf(link)) === sockets) await rm(link);
    lock.close();
    await rm(sockets, { recursive: true, force: true });
  };
  try {
    await once(lock, 'listening');
    while (!(await linked(sockets, link))) {
      const earlier = await targetOf(link);
      // A copy of a data folder has a link to the original's sockets.
      if (earlier && basename(earlier).startsWith(prefix)) await removeLeftovers(earlier, folder);
      if ((await targetOf(link)) === earlier) await rm(link, { recursive: true, force: true });
    }
    return { sockets, release };
  } catch (error) {
    await release();
    throw error;
  }
}
