import { join } from 'node:path';
import { condaProgram } from '../../rig/conda.mjs';
import { isListening } from '../../rig/net.mjs';
import type { Sandbox } from '../../rig/sandbox.mjs';

/** Where scripts/setup-mysql.sh puts it. */
export const mysqlProgram = (name: string) => condaProgram('mysql', name);

/** No test kills this server, and these halve the processor time that a migration costs. */
const THRIFTY = [
  '--innodb-doublewrite=OFF',
  '--innodb-log-writer-threads=OFF',
  '--innodb-flush-log-at-trx-commit=0',
  '--innodb-flush-method=fsync',
  '--innodb-use-native-aio=OFF',
  '--innodb-sync-spin-loops=0',
];

/** A MySQL on a socket, with its default SQL mode and collation. */
export async function startMySql(sandbox: Sandbox) {
  const [data, socket] = [join(sandbox.folder, 'mysql'), join(sandbox.folder, 'mysql.sock')];
  const asRoot = process.getuid() === 0 ? ['--user=root'] : [];
  const mysqld = [mysqlProgram('mysqld'), '--no-defaults', `--datadir=${data}`, ...asRoot, ...THRIFTY];
  await sandbox.run('mysql', [...mysqld, '--initialize-insecure']);
  const without = ['--skip-networking', '--mysqlx=OFF', '--skip-log-bin', '--performance-schema=OFF'];
  const command = [...mysqld, ...without, '--max-connections=500', `--socket=${socket}`];
  await sandbox.startServer('mysql', command, () => isListening({ path: socket }));
  return { url: `mysql://root@localhost/mysql?socket=${encodeURIComponent(socket)}` };
}
