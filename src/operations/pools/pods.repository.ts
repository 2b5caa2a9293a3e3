import { Injectable } from '@nestjs/common';
import { In, LessThan, Not } from 'typeorm';
import { DAY_MS } from '../../platform/database/clock';
import { Database } from '../../platform/database/database';
import type { Sql } from '../../platform/database/sql';
import type { Transaction } from '../../platform/database/transaction';
import { PodNamespace } from './pod-namespace.entity';
import { Pod } from './pod.entity';
import { Pool } from './pool.entity';
import type { PoolSpec } from './pools.dto';
import { RetiredPod } from './retired-pod.entity';

const RETIRED_KEPT_MS = 30 * DAY_MS;

/** A pod, with its pool's spec and revision. */
type PodWithPool = Pick<Pod, 'pool' | 'controller' | 'revision'> & { spec: PoolSpec; poolRevision: string };

/** The tables `pods`, `retired_pods` and `pod_namespaces`. */
@Injectable()
export class PodsRepository {
  constructor(private readonly database: Database) {}

  async findWithPool(sql: Sql, name: string): Promise<PodWithPool | undefined> {
    const [pod] = await sql.entities<Pool, PodWithPool>(
      Pool,
      `SELECT p.pool, p.controller, p.revision, o.spec, o.revision AS poolRevision
       FROM pods p JOIN pools o ON o.name = p.pool WHERE p.name = ?`,
      [name],
    );
    return pod;
  }

  async insert(tx: Transaction, pod: Pod): Promise<void> {
    await tx.manager.insert(Pod, pod);
  }

  async update(sql: Sql, name: string, changes: Partial<Pod>): Promise<void> {
    await sql.manager.update(Pod, { name }, changes);
  }

  /** The pods will be replaced, whatever their pools' revisions become. */
  async markOutdated(tx: Transaction, names: string[]): Promise<void> {
    await tx.manager.update(Pod, { name: In(names) }, { revision: '' });
  }

  /** Deletes the pod's row, and its enrolment token with it. Its name is kept among the retired ones for a while. */
  async retire(tx: Transaction, name: string, now: Date): Promise<void> {
    await tx.manager.delete(Pod, { name });
    await tx.manager.delete(RetiredPod, { retiredAt: LessThan(new Date(now.getTime() - RETIRED_KEPT_MS)) });
    await tx.execute('INSERT IGNORE INTO retired_pods VALUES (?, ?)', [name, now]);
  }

  async retiredAmong(names: string[]): Promise<Set<string>> {
    const retired = names.length > 0 ? await this.database.manager.findBy(RetiredPod, { name: In(names) }) : [];
    return new Set(retired.map(({ name }) => name));
  }

  async addNamespace(tx: Transaction, name: string): Promise<void> {
    await tx.execute('INSERT IGNORE INTO pod_namespaces VALUES (?, ?)', [this.database.identity.era, name]);
  }

  async namespacesExcept(tx: Transaction, name: string): Promise<string[]> {
    const others = await tx.manager.findBy(PodNamespace, { era: this.database.identity.era, name: Not(name) });
    return others.map((namespace) => namespace.name);
  }

  /** An earlier leader may have asked for the unconfirmed pod in that namespace. Returns whether the row was deleted. */
  async deleteNamespaceUnlessPodUnconfirmed(tx: Transaction, name: string): Promise<boolean> {
    const statement = 'DELETE FROM pod_namespaces WHERE name = ? AND NOT EXISTS (SELECT 1 FROM pods WHERE uid IS NULL)';
    return (await tx.execute(statement, [name])) > 0;
  }
}
