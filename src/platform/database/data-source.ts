import type { Connection } from 'mysql2';
import { DataSource, type DataSourceOptions } from 'typeorm';
import { setUpConnection } from './connection-setup';

/** A pool that hands out no connection before it is set up. TypeORM has no hook for that. */
export function newDataSource(options: DataSourceOptions, needs?: { mustWrite: boolean }): DataSource {
  const source = new DataSource(options);
  const obtain = source.driver.obtainMasterConnection.bind(source.driver) as () => Promise<Connection>;
  const ready = new WeakSet<Connection>();
  source.driver.obtainMasterConnection = async () => {
    const connection = await obtain();
    if (!ready.has(connection)) await setUpConnection(connection.promise(), needs);
    ready.add(connection);
    return connection;
  };
  return source;
}
