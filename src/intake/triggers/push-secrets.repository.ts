import { Injectable } from '@nestjs/common';
import type { Sql } from '../../platform/database/sql';
import type { Transaction } from '../../platform/database/transaction';
import { PushSecret } from './push-secret.entity';

/** Stores the tenants' push secrets. */
@Injectable()
export class PushSecretsRepository {
  find(sql: Sql, tenant: string): Promise<PushSecret | null> {
    return sql.manager.findOneBy(PushSecret, { tenant });
  }

  async save(tx: Transaction, secret: PushSecret): Promise<void> {
    await tx.manager.upsert(PushSecret, secret, ['tenant']);
  }
}
