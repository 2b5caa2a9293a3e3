import { type ConnectionOptions, createConnection } from 'mysql2/promise';
import { parseDatabaseUrl } from '../../src/platform/config/store-urls';

export function connect(url: string, options: ConnectionOptions = {}) {
  const { socket, username: user, password, host, port, database } = parseDatabaseUrl(url);
  const socketPath = socket ?? undefined;
  return createConnection({ socketPath, user, password, host, port, database, timezone: 'Z', ...options });
}
