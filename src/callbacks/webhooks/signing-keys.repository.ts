import { Injectable } from '@nestjs/common';
import { Database } from '../../platform/database/database';
import type { Sql } from '../../platform/database/sql';
import type { Transaction } from '../../platform/database/transaction';
import { SigningKey } from './signing-key.entity';

/** The table `signing_keys`. */
@Injectable()
export class SigningKeysRepository {
  constructor(private readonly database: Database) {}

  /** Raw, as it runs for every try of a delivery. */
  async find(tenant: string, webhookId: number, sql: Sql = this.database): Promise<SigningKey | null> {
    const [key] = await sql.entities(SigningKey, 'SELECT * FROM signing_keys WHERE tenant = ? AND webhookId = ?', [
      tenant,
      webhookId,
    ]);
    return key ?? null;
  }

  async save(tx: Transaction, key: SigningKey): Promise<void> {
    await tx.manager.upsert(SigningKey, key, ['tenant', 'webhookId']);
  }

  async delete(tx: Transaction, tenant: string, webhookId: number): Promise<void> {
    await tx.manager.delete(SigningKey, { tenant, webhookId });
  }
}
