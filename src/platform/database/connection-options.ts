import { connect, type Socket } from 'node:net';
import type { DataSourceOptions } from 'typeorm';
import type { DatabaseAddress } from '../config/store-urls';
import { tlsFault } from '../config/tls';
import { messageOf } from '../logging/log';

type MysqlOptions = Extract<DataSourceOptions, { type: 'mysql' | 'mariadb' }>;

/** How to reach the database. Each socket is kept in `sockets` while it is open, so that it can be cut. */
export function databaseOptions(address: DatabaseAddress, sockets: Set<Socket>): MysqlOptions {
  const { socket, tls, allowPublicKeyRetrieval, host, port, ...login } = address;
  const { servername = host, ...pems } = tls ?? {};
  const stream = () => {
    const opened = socket
      ? connect(socket)
      : connect({ host, port, noDelay: true, keepAlive: true, keepAliveInitialDelay: 10_000 });
    sockets.add(opened);
    // mysql2 names no host to verify when it is an IP address. Node then takes the socket's, or else "localhost".
    return Object.assign(opened, { _host: servername }).on('close', () => sockets.delete(opened));
  };
  return {
    type: 'mysql',
    ...login,
    host: servername,
    port,
    ssl: tls ? { ...pems, rejectUnauthorized: true, verifyIdentity: true } : undefined,
    charset: 'utf8mb4_bin',
    timezone: 'Z',
    bigNumberStrings: false,
    trace: false,
    extra: { stream, socketPath: socket ?? undefined, allowPublicKeyRetrieval, decimalNumbers: true },
  };
}

const USE_TLS = 'Add ssl=true to DATABASE_URL, or ca=PATH for a private authority.';
const ROOM = 'Close other connections, or raise max_connections and the limits of the user.';
const GRANT = 'Create the database, and grant the user its privileges; docs/operating/doctor.md lists them.';

const CURES: Record<string, string> = {
  ER_ACCESS_DENIED_ERROR:
    'Check the user and the password, which must be percent-encoded. A user that must use TLS or a client certificate is refused in the same words.',
  ER_DBACCESS_DENIED_ERROR: GRANT,
  ER_BAD_DB_ERROR: GRANT,
  ER_SECURE_TRANSPORT_REQUIRED: USE_TLS,
  PUBLIC_KEY_RETRIEVAL_NOT_ALLOWED: USE_TLS,
  ER_CON_COUNT_ERROR: ROOM,
  ER_TOO_MANY_USER_CONNECTIONS: ROOM,
  ER_USER_LIMIT_REACHED: ROOM,
};

/** Why a connection failed, with the cure where the error tells it. */
export function databaseFault(error: unknown): { message: string; cure?: string } {
  const { code = '' } = error as NodeJS.ErrnoException;
  return tlsFault(error) ?? { message: messageOf(error).replace(/\.$/, ''), cure: CURES[code] };
}
