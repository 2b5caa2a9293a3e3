import { Injectable } from '@nestjs/common';
import type { Transaction } from '../../../platform/database/transaction';
import { ChildBuild } from './child-build.entity';

/** The table `child_builds`. */
@Injectable()
export class ChildBuildsRepository {
  async insert(tx: Transaction, child: Omit<ChildBuild, 'id'>): Promise<void> {
    await tx.manager.insert(ChildBuild, child);
  }

  async update(tx: Transaction, id: number, changes: Partial<ChildBuild>): Promise<void> {
    await tx.manager.update(ChildBuild, { id }, changes);
  }
}
