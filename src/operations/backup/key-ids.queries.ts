import type { Connection, RowDataPacket } from 'mysql2/promise';
import type { KeyIds } from '../../platform/crypto/keyring';

/* Reads which keys a database is encrypted with, for commands that run without the server and its entities. */

async function firstRow(connection: Connection, statement: string): Promise<KeyIds | undefined> {
  const [[row]] = await connection.query<(KeyIds & RowDataPacket)[]>(statement);
  return row;
}

/** Undefined if no scheduler has run on the database yet. */
export const readKeyIds = (connection: Connection): Promise<KeyIds | undefined> =>
  firstRow(connection, 'SELECT keyId, oldKeyId FROM installation');

/** Names no column, as a dump from an older release may lack some. */
export const readKeyIdsOfDump = (connection: Connection): Promise<KeyIds | undefined> =>
  firstRow(connection, 'SELECT * FROM installation');
