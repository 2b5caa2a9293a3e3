import { Injectable } from '@nestjs/common';
import { In } from 'typeorm';
import { Database } from '../../platform/database/database';
import { isDuplicate } from '../../platform/database/database-errors';
import type { Transaction } from '../../platform/database/transaction';
import { type ClaimState, LockClaim } from './lock-claim.entity';
import { Lock } from './lock.entity';

/** Another claim got one of the locks since they were read. The transaction is to be rolled back, and decided anew. */
export class LockTaken extends Error {}

type NewClaim = Pick<LockClaim, 'tenant' | 'attemptId' | 'questionId' | 'request' | 'createdAt'>;

const UNDECIDED: ClaimState[] = ['asked', 'waiting'];

/** The tables `lock_claims` and `locks`. */
@Injectable()
export class LocksRepository {
  constructor(private readonly database: Database) {}

  /** Of the tenants, or of all. */
  held(tenants?: string[]): Promise<Lock[]> {
    const where = tenants ? { tenant: In(tenants) } : {};
    return this.database.manager.find(Lock, { where, order: { ordinal: 'ASC' } });
  }

  /** Changes nothing if the question has its claim already. */
  async addForQuestion(tx: Transaction, claim: NewClaim): Promise<void> {
    await tx.upsert(LockClaim, [{ ...claim, state: 'asked' }], 'id = id');
  }

  add(tx: Transaction, claim: NewClaim): Promise<number> {
    return tx.insertMany(LockClaim, [{ ...claim, state: 'asked' }]);
  }

  /** False if the claim has ended, or is decided already. */
  async decide(tx: Transaction, id: number, changes: Partial<LockClaim> & { state: ClaimState }): Promise<boolean> {
    return Boolean((await tx.manager.update(LockClaim, { id, state: In(UNDECIDED) }, changes)).affected);
  }

  async setSilent(tx: Transaction, id: number, silent: boolean): Promise<void> {
    await tx.manager.update(LockClaim, { id }, { silent });
  }

  /** Throws `LockTaken`. */
  async grant(tx: Transaction, { id, tenant }: Pick<LockClaim, 'id' | 'tenant'>, names: string[], grantedAt: Date) {
    if (!(await this.decide(tx, id, { state: 'held', grantedAt }))) return;
    const locks = names.map((name, ordinal) => ({ tenant, name, claimId: id, ordinal }));
    await tx.insertMany(Lock, locks).catch((error: unknown) => {
      throw isDuplicate(error) ? new LockTaken() : error;
    });
  }

  /** Takes one lock away from a claim. False if it no longer holds that. */
  async revoke(tx: Transaction, claimId: number, name: string, failure: string): Promise<boolean> {
    if (!(await tx.manager.delete(Lock, { claimId, name })).affected) return false;
    await tx.manager.update(LockClaim, { id: claimId }, { state: 'failed', failure });
    return true;
  }

  /** Their locks go with them. */
  async deleteClaims(tx: Transaction, ids: number[]): Promise<void> {
    await tx.manager.delete(LockClaim, { id: In(ids) });
  }

  async deleteOfQuestion(tx: Transaction, questionId: number): Promise<void> {
    await tx.manager.delete(LockClaim, { questionId });
  }
}
