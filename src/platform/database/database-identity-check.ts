import type { EntityManager } from 'typeorm';
import { DatabaseUnavailable } from './database-errors';
import { MIGRATIONS } from './migrations';
import {
  DECLARE_RESTORE,
  MARK_COLUMNS,
  notRestoredSince,
  restoreMarkerState,
  type RestoreMarks,
} from './restore-marker';
import { HALF_LOADED, refusalText, tooNew } from './schema-check';

/** A commit can be read a moment before it is on disk, so a crash may take back one renewal that was seen. */
const UNFLUSHED = 1;

const TOO_NEW = `name > '${MIGRATIONS.at(-1)?.name}' AND NOT safeForOlder`;

const READ_IDENTITY = `SELECT ${MARK_COLUMNS}, (SELECT renewals FROM leader_lease) AS renewals,
  (SELECT MIN(name) FROM schema_migrations WHERE ${TOO_NEW}) AS unusable`;

type Identity = RestoreMarks & { renewals: number; unusable: string | null };

/** Why an instance can't go on. After a restore the server is started again, as a new one remembers nothing. */
export interface Halt {
  restored: boolean;
  reason: string;
}

/** Tells whether the database is still the one that this instance started on: not restored, and not migrated past it. */
export class DatabaseIdentityCheck {
  /** Resolves when it is no longer the same database. From then on the database counts as unavailable. */
  readonly changed = new Promise<Halt>((resolve) => (this.announce = resolve));

  /** The era that this instance runs in. Each restore begins a new one. */
  era = 0;

  private announce!: (halt: Halt) => void;
  private halt?: Halt;
  private renewals = 0;

  /** An SQL condition for the leader's writes, which must not wait for `check` to notice a restore or lost commits. */
  get notRestored(): string {
    return `EXISTS (SELECT 1 FROM leader_lease WHERE ${this.leaseNotRestored})`;
  }

  /** The same for a statement on `leader_lease`. */
  get leaseNotRestored(): string {
    return `renewals >= ${this.renewals - UNFLUSHED} AND ${notRestoredSince(this.era)}`;
  }

  /** An SQL condition for the writes of tasks. It also fails once a migration has begun that this program can't work with. */
  get unchanged(): string {
    return `${this.notRestored} AND NOT EXISTS (SELECT 1 FROM schema_migrations WHERE ${TOO_NEW})`;
  }

  startIn(era: number): void {
    this.era = era;
  }

  /** Throws unless it is still the same database. */
  async check(manager: EntityManager): Promise<void> {
    this.halt ??= await this.findChange(manager);
    if (!this.halt) return;
    this.announce(this.halt);
    throw new DatabaseUnavailable(this.halt.reason);
  }

  private async findChange(manager: EntityManager): Promise<Halt | undefined> {
    const [found] = await manager.query<[Identity]>(READ_IDENTITY);
    const state = restoreMarkerState(found);
    if (state === 'loading') throw new DatabaseUnavailable(HALF_LOADED.finding);
    if (found.unusable) return { restored: false, reason: refusalText(tooNew([found.unusable])) };
    if (state === 'broken' || found.era !== this.era) return { restored: true, reason: 'The database was restored.' };
    if (found.renewals >= this.renewals - UNFLUSHED) return void (this.renewals = found.renewals);
    await manager.query(`${DECLARE_RESTORE} WHERE a.era = ?`, [this.era]);
    return { restored: true, reason: 'The database has lost commits that this instance had seen.' };
  }
}
