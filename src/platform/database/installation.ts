import { randomBytes } from 'node:crypto';
import type { Database } from './database';
import type { Keyring } from '../crypto/keyring';

/** All instances on one database. Its id tells our Redis keys, copies and executions from another scheduler's. */
export class Installation {
  constructor(readonly id: string) {}

  static async load(database: Database, { keyId }: Keyring): Promise<Installation> {
    await database.execute('INSERT IGNORE INTO installation (singleton, id, keyId) VALUES (1, ?, ?)', [
      randomBytes(5).toString('hex'),
      keyId,
    ]);
    const [{ id }] = await database.manager.query<[{ id: string }]>('SELECT id FROM installation');
    return new Installation(id);
  }
}
