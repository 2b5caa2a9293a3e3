import { Injectable } from '@nestjs/common';
import type { Caller } from '../http/caller';
import { Database } from '../../platform/database/database';
import { TtlCache } from '../../platform/util/ttl-cache';
import type { Sql } from '../../platform/database/sql';
import type { Transaction } from '../../platform/database/transaction';

const NOTED_MS = 3_600_000;
const HOLDERS = '(SELECT COUNT(*) FROM admissions a WHERE a.tokenId = t.id)';

/** The enrolment tokens that work, and would admit more controllers. Those of pods are left out. */
export function tokensWithAdmissions(sql: Sql): Promise<{ id: number; name: string; unused: number }[]> {
  return sql.rows(
    `SELECT t.id, t.name, t.controllers - ${HOLDERS} AS unused FROM tokens t
     WHERE t.controllers > ${HOLDERS} AND t.pod IS NULL AND t.revokedAt IS NULL
       AND (t.expiresAt IS NULL OR t.expiresAt > UTC_TIMESTAMP(3))
     ORDER BY t.id`,
  );
}

/**
 * Counts the controllers that have held each enrolment token. A build can read its controller's token, so every holder
 * uses an admission up, even one that was registered in another way. A holder is the hash of its hook's key or, without
 * a hook, of its address.
 */
@Injectable()
export class EnrolmentAdmissions {
  private readonly noted = new TtlCache<string, void>(NOTED_MS);

  constructor(private readonly database: Database) {}

  /**
   * Counts the holder, and says whether the caller's token admits it. No token admits one that has enrolled before,
   * as it was removed since. The transaction must have taken its turn.
   */
  async take(tx: Transaction, caller: Caller, holder: string): Promise<boolean> {
    if (caller.operator) return true;
    const admitting = await tx.rows(
      `SELECT 1 FROM tokens t WHERE t.id = ? AND t.controllers > ${HOLDERS}
       AND NOT EXISTS (SELECT 1 FROM admissions WHERE holder = ?)`,
      [caller.tokenId, holder],
    );
    await this.count(tx, caller, holder);
    return admitting.length > 0;
  }

  /** For each push, as a running controller's token may be replaced. */
  note(caller: Caller, holder: string): Promise<void> {
    return this.noted.get(`${caller.tokenId} ${holder}`, () => this.count(this.database, caller, holder));
  }

  /** By the tokens' ids. */
  async holdersOf(tokenIds: number[]): Promise<Map<number, number>> {
    const rows = await this.database.rows<{ tokenId: number; count: number }>(
      'SELECT tokenId, COUNT(*) AS count FROM admissions WHERE tokenId IN (?) GROUP BY tokenId',
      [[0, ...tokenIds]],
    );
    return new Map(rows.map(({ tokenId, count }) => [tokenId, Number(count)]));
  }

  private async count(sql: Sql, { operator, tokenId }: Caller, holder: string): Promise<void> {
    if (!operator) await sql.execute('INSERT IGNORE INTO admissions VALUES (?, ?)', [tokenId, holder]);
  }
}
