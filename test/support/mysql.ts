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

function mysqldIn({ folder }: Sandbox) {
  const asRoot = process.getuid() === 0 ? ['--user=root'] : [];
  return [mysqlProgram('mysqld'), '--no-defaults', `--datadir=${join(folder, 'mysql')}`, ...asRoot, ...THRIFTY];
}

/** A MySQL on a socket, with its default SQL mode and collation. */
export async function startMySql(sandbox: Sandbox) {
  await sandbox.run('mysql', [...mysqldIn(sandbox), '--initialize-insecure']);
  return runMySql(sandbox);
}

/** The same, on the files that the sandbox already has. */
export async function runMySql(sandbox: Sandbox, flags: string[] = []) {
  const socket = join(sandbox.folder, 'mysql.sock');
  const without = ['--skip-networking', '--mysqlx=OFF', '--skip-log-bin', '--performance-schema=OFF'];
  const command = [...mysqldIn(sandbox), ...without, ...flags, '--max-connections=500', `--socket=${socket}`];
  const process = await sandbox.startServer('mysql', command, () => isListening({ path: socket }));
  return { process, socket, url: `mysql://root@localhost/mysql?socket=${encodeURIComponent(socket)}` };
}
