import { createHmac, randomBytes } from 'node:crypto';
import type { Database } from '../database/database';
import type { KeyIds, Keyring } from './keyring';
import { lockKeys } from './keys.repository';
import { StartError } from '../config/settings';
import type { Transaction } from '../database/transaction';

/** Encrypts what must be read again. A column that holds such values is listed in `keys/sealed-columns.ts`. */
export class Secrets {
  private readonly locked = new WeakMap<Transaction, Promise<KeyIds>>();

  private constructor(
    private readonly keyring: Keyring,
    private readonly signingKey: string,
  ) {}

  /** The signing key is made once and kept sealed, so that what was signed outlives a rotation. */
  static async load(database: Database, keyring: Keyring): Promise<Secrets> {
    const read = async () =>
      (await database.rows<{ signingKey: string | null }>('SELECT signingKey FROM installation'))[0]?.signingKey;
    if (!(await read())) {
      await database.transaction(async (tx) => {
        const made = keyring.encrypt((await lockKeys(tx)).keyId, randomBytes(32).toString('hex'));
        await tx.execute('UPDATE installation SET signingKey = ? WHERE signingKey IS NULL', [made]);
      });
    }
    const sealed = await read();
    try {
      return new Secrets(keyring, keyring.decrypt(sealed ?? ''));
    } catch {
      throw new StartError(`${SIGNING_KEY_DAMAGED.message}\n${SIGNING_KEY_DAMAGED.cure}`);
    }
  }

  /** The value must be stored by `tx`. A rotation waits for that to end, and so misses nothing. */
  async encrypt(tx: Transaction, text: string): Promise<string> {
    const keys = this.locked.get(tx) ?? lockKeys(tx);
    this.locked.set(tx, keys);
    return this.keyring.encrypt((await keys).keyId, text);
  }

  decrypt(sealed: string): string {
    return this.keyring.decrypt(sealed);
  }

  /** A digest that can't be guessed from its input without the key. */
  sign(text: string): string {
    return createHmac('sha256', this.signingKey).update(text).digest('hex').slice(0, 32);
  }
}

export const SIGNING_KEY_DAMAGED = {
  message: "The database's signing key is damaged: the key that it names does not open it.",
  cure: 'Restore installation.signingKey from a backup, or set it to NULL, after which earlier Idempotency-Keys are refused.',
};
