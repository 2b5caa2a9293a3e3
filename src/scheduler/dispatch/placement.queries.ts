import { Injectable } from '@nestjs/common';
import type { Transaction } from '../../platform/database/transaction';

/** What the commit of a round checks in other modules' tables. */
@Injectable()
export class PlacementQueries {
  /** Those of the jobs that are neither disabled nor deleted. `shared` is their tenant's: 0 if it shares no controllers. */
  enabledJobs(tx: Transaction, ids: number[]): Promise<{ id: number; name: string; shared: number | null }[]> {
    return tx.rows(
      `SELECT j.id, j.name, t.shared FROM jobs j STRAIGHT_JOIN tenants t ON t.name = j.tenant
       WHERE j.id IN (?) AND NOT j.disabled AND j.deletedAt IS NULL`,
      [ids],
    );
  }
}
