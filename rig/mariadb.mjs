import { join } from 'node:path';
import { isListening } from './net.mjs';

const COMMON = [
  '--no-defaults',
  '--datadir=./mariadb',
  '--innodb-log-file-size=48M',
  ...(process.getuid() === 0 ? ['--user=root'] : []),
];
/** With SIGXFSZ ignored, a limit on the size of its files fails writes as a full disk does. */
const IGNORING_XFSZ = ['sh', '-c', 'trap "" XFSZ; exec "$0" "$@"'];

/** A MariaDB with an empty database `jsched`. It listens on a socket, and on loopback too if it is given a `port`. */
export class MariaDb {
  static async start(sandbox, options) {
    const install = ['mariadb-install-db', ...COMMON, '--auth-root-authentication-method=normal', '--skip-test-db'];
    await sandbox.run('mariadb', install);
    sandbox.directory('mariadb/jsched');
    const database = new MariaDb(sandbox, options);
    await database.start();
    return database;
  }

  constructor(sandbox, { port, flags = [] }) {
    Object.assign(this, { sandbox, port, flags, socket: join(sandbox.folder, 'mariadb.sock') });
    this.socketUrl = `mysql://root@localhost/jsched?socket=${encodeURIComponent(this.socket)}`;
    this.url = port ? `mysql://root@127.0.0.1:${port}/jsched` : this.socketUrl;
  }

  /** Also starts it again after its process has ended. */
  async start() {
    const { sandbox, port, socket, flags } = this;
    const network = port ? [`--port=${port}`, '--bind-address=127.0.0.1'] : ['--skip-networking'];
    const command = ['mariadbd', ...COMMON, `--socket=${socket}`, ...network, '--max-connections=500', ...flags];
    const isReady = () => isListening({ path: socket });
    this.process = await sandbox.startServer('mariadb', [...IGNORING_XFSZ, ...command], isReady);
  }
}
