import { randomBytes } from 'node:crypto';
import { createInstallationIfMissing, readInstallation } from './installation.repository';
import type { Sql } from './sql';

/** All instances on one database. Its id tells our Redis keys, copies and executions from another scheduler's. */
export class Installation {
  constructor(readonly id: string) {}

  static async load(sql: Sql, keyId: string): Promise<Installation> {
    await createInstallationIfMissing(sql, randomBytes(5).toString('hex'), keyId);
    return new Installation((await readInstallation(sql)).id);
  }
}
