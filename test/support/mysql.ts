import { execFile } from 'node:child_process';
import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { startChild } from '../../src/platform/embedded/child-server';

/** Where scripts/setup-mysql.sh puts it. */
export const mysqlProgram = (name: string) => join(__dirname, '../../.tools/mysql/bin', name);

/** No test kills this server, and these halve the processor time that a migration costs. */
const THRIFTY = [
  '--innodb-doublewrite=OFF',
  '--innodb-log-writer-threads=OFF',
  '--innodb-flush-log-at-trx-commit=0',
  '--innodb-flush-method=fsync',
  '--innodb-use-native-aio=OFF',
  '--innodb-sync-spin-loops=0',
];

/** A MySQL on a socket in `folder`, with its default SQL mode and collation. */
export async function startMySql(folder: string) {
  const [data, socket] = [join(folder, 'mysql'), join(folder, 'mysql.sock')];
  const common = ['--no-defaults', `--datadir=${data}`, ...(process.getuid() === 0 ? ['--user=root'] : [])];
  common.push(...THRIFTY);
  await promisify(execFile)(mysqlProgram('mysqld'), [...common, '--initialize-insecure']);
  const scratch = join(folder, 'mysql-tmp');
  await mkdir(scratch);
  const options = ['--skip-networking', '--mysqlx=OFF', '--skip-log-bin', '--performance-schema=OFF'];
  const stop = await startChild(
    [
      mysqlProgram('mysqld'),
      ...common,
      ...options,
      '--max-connections=500',
      `--socket=${socket}`,
      `--tmpdir=${scratch}`,
    ],
    socket,
    join(folder, 'mysql.log'),
  );
  return { url: `mysql://root@localhost/mysql?socket=${encodeURIComponent(socket)}`, stop };
}
