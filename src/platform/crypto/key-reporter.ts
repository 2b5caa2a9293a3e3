import { randomUUID } from 'node:crypto';
import { hostname } from 'node:os';
import { StartError } from '../config/settings';
import type { Database } from '../database/database';
import type { Loops } from '../loops/loops';
import type { Keyring } from './keyring';
import { deleteKeyHolder, deleteLapsedKeyHolders, lockKeys, requireKeys, touchKeyHolder } from './keys.repository';

const REPORT_MS = 2000;

/** Reports which keys this instance has, so that no rotation begins while it lacks the new key. */
export class KeyReporter {
  /** Resolves if a rotation began all the same, while this instance was frozen or cut off. The instance must then stop. */
  readonly outdated: Promise<StartError>;
  private readonly id = randomUUID();
  private giveUp?: (error: StartError) => void;
  private latestReport?: Promise<void>;

  constructor(
    private readonly database: Database,
    private readonly keyring: Keyring,
    loops: Loops,
  ) {
    this.outdated = new Promise((resolve) => (this.giveUp = resolve));
    loops.onEveryInstance({ name: 'reporting the keys', everyMs: REPORT_MS }, () =>
      (this.latestReport = this.report()).catch((error: unknown) =>
        error instanceof StartError ? this.giveUp?.(error) : Promise.reject(error),
      ),
    );
  }

  async join(): Promise<void> {
    await this.report();
    await this.database.transaction(deleteLapsedKeyHolders);
  }

  /** Never rejects: a row that stays behind lapses by itself. */
  async leave(): Promise<void> {
    await this.latestReport?.catch(() => undefined);
    await this.database.transaction((tx) => deleteKeyHolder(tx, this.id)).catch(() => undefined);
  }

  /** Under the lock, either a rotation sees this instance or this instance sees the rotation. */
  private report(): Promise<void> {
    const { keyring } = this;
    return this.database.transaction(async (tx) => {
      requireKeys(keyring, await lockKeys(tx));
      await touchKeyHolder(tx, {
        id: this.id,
        name: `${hostname()}:${process.pid}`,
        keyId: keyring.keyId,
        oldKeyId: keyring.oldKeyId,
      });
    });
  }
}
