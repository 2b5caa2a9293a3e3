import { Injectable } from '@nestjs/common';
import { Database } from '../../platform/database/database';
import type { Sql } from '../../platform/database/sql';
import type { Transaction } from '../../platform/database/transaction';
import { TtlCache } from '../../platform/util/ttl-cache';
import type { Caller } from '../http/caller';
import { TokensRepository } from './tokens.repository';

const NOTED_MS = 3_600_000;

/**
 * Counts the controllers that have held each enrolment token. A build can read its controller's token, so every holder
 * uses an admission up, even one that was registered in another way. A holder is the hash of its hook's key or, without
 * a hook, of its address.
 */
@Injectable()
export class EnrolmentAdmissions {
  private readonly noted = new TtlCache<string, void>(NOTED_MS);

  constructor(
    private readonly database: Database,
    private readonly tokens: TokensRepository,
  ) {}

  /**
   * Counts the holder, and says whether the caller's token admits it. No token admits one that has enrolled before,
   * as it was removed since. The transaction must have called `lockConfiguration`.
   */
  async take(tx: Transaction, caller: Caller, holder: string): Promise<boolean> {
    if (caller.operator) return true;
    const isAdmitted = await this.tokens.admits(tx, caller.tokenId, holder);
    await this.count(tx, caller, holder);
    return isAdmitted;
  }

  /** Counts the holder at each push of its hook, as a running controller's token may be replaced. */
  note(caller: Caller, holder: string): Promise<void> {
    return this.noted.get(`${caller.tokenId} ${holder}`, () => this.count(this.database, caller, holder));
  }

  private async count(sql: Sql, { operator, tokenId }: Caller, holder: string): Promise<void> {
    if (!operator) await this.tokens.addAdmissionIfNew(sql, tokenId, holder);
  }
}
