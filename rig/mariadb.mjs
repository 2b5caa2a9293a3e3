import { createConnection } from 'mysql2/promise';
import { until } from '../wait.mjs';
import { CommitProxy } from './commit-proxy.mjs';

const COMMON = [
  '--no-defaults',
  '--datadir=./mariadb',
  '--innodb-log-file-size=48M',
  // A commit reaches the kernel before its answer, which is enough to survive kill -9.
  '--innodb-flush-log-at-trx-commit=2',
  ...(process.getuid() === 0 ? ['--user=root'] : []),
];

export class MariaDb {
  static async create(sandbox) {
    const installer = sandbox.spawn('mariadb', [
      'mariadb-install-db',
      ...COMMON,
      '--auth-root-authentication-method=normal',
      '--skip-test-db',
    ]);
    installer.mayExit = true;
    if ((await installer.exited) !== 0) throw new Error('mariadb-install-db failed; `npm test` installs MariaDB');
    sandbox.directory('mariadb/jsched');
    const database = new MariaDb(sandbox, new CommitProxy(await sandbox.port(), await sandbox.port()));
    await database.start();
    return database;
  }

  constructor(sandbox, proxy) {
    this.sandbox = sandbox;
    this.proxy = proxy;
    this.url = `mysql://root@127.0.0.1:${proxy.port}/jsched`;
  }

  async start() {
    const port = this.proxy.serverPort;
    this.process = this.sandbox.spawn('mariadb', [
      // With this signal ignored, a limit on its files' size fails writes as a full disk does.
      'sh',
      '-c',
      'trap "" XFSZ; exec "$0" "$@"',
      'mariadbd',
      ...COMMON,
      `--port=${port}`,
      '--bind-address=127.0.0.1',
      '--socket=socket',
      '--max-connections=500',
      '--innodb-print-all-deadlocks',
    ]);
    const connection = await until('MariaDB', () => createConnection({ host: '127.0.0.1', port, user: 'root' }));
    await connection.end();
    await this.proxy.open();
  }

  async stop(signal) {
    await this.process.end(signal);
    this.proxy.close();
  }
}
