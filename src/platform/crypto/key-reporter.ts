import { randomUUID } from 'node:crypto';
import { hostname } from 'node:os';
import type { Database } from '../database/database';
import type { KeyIds, Keyring } from './keyring';
import { lockKeys, requireKeys } from './keys.repository';
import type { Loops } from '../loops/loops';
import { StartError } from '../config/settings';
import type { Sql } from '../database/sql';

const BEAT_MS = 2000;
export const GONE_AFTER_S = 30;
const RUNNING = `ABS(TIMESTAMPDIFF(SECOND, seenAt, UTC_TIMESTAMP(3))) < ${GONE_AFTER_S}`;

export const runningInstances = (sql: Sql): Promise<(KeyIds & { name: string })[]> =>
  sql.rows(`SELECT name, keyId, oldKeyId FROM key_holders WHERE ${RUNNING} ORDER BY name, id`);

/** Keeps the database told which keys this instance has, so that no rotation begins without it. */
export class KeyReporter {
  /** Resolves if one began all the same, while this instance was frozen or cut off. It must then stop. */
  readonly outdated: Promise<StartError>;
  private readonly id = randomUUID();
  private giveUp?: (error: StartError) => void;
  private latestBeat?: Promise<void>;

  constructor(
    private readonly database: Database,
    private readonly keyring: Keyring,
    loops: Loops,
  ) {
    this.outdated = new Promise((resolve) => (this.giveUp = resolve));
    loops.onEveryInstance({ name: 'reporting the keys', everyMs: BEAT_MS }, () =>
      (this.latestBeat = this.report()).catch((error: unknown) =>
        error instanceof StartError ? this.giveUp?.(error) : Promise.reject(error),
      ),
    );
  }

  async join(): Promise<void> {
    await this.report();
    await this.database.transaction((tx) => tx.execute(`DELETE FROM key_holders WHERE NOT ${RUNNING}`));
  }

  /** Never rejects: a row that stays behind lapses by itself. */
  async leave(): Promise<void> {
    await this.latestBeat?.catch(() => undefined);
    await this.database
      .transaction((tx) => tx.execute('DELETE FROM key_holders WHERE id = ?', [this.id]))
      .catch(() => undefined);
  }

  /** Under the lock, either a rotation sees this instance or this instance sees the rotation. */
  private report(): Promise<void> {
    const { keyring } = this;
    return this.database.transaction(async (tx) => {
      requireKeys(keyring, await lockKeys(tx));
      await tx.execute(
        'INSERT INTO key_holders VALUES (?, UTC_TIMESTAMP(3)) ON DUPLICATE KEY UPDATE seenAt = UTC_TIMESTAMP(3)',
        [[this.id, `${hostname()}:${process.pid}`, keyring.keyId, keyring.oldKeyId]],
      );
    });
  }
}
