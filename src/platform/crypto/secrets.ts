import { createHmac, randomBytes } from 'node:crypto';
import { StartError } from '../config/settings';
import type { Database } from '../database/database';
import { readInstallation, setSigningKeyIfMissing } from '../database/installation.repository';
import type { Transaction } from '../database/transaction';
import type { KeyIds, Keyring } from './keyring';
import { lockKeys } from './keys.repository';

/** Encrypts what must be read again. A column that holds such values is listed in `operations/key-rotation/encrypted-columns.ts`. */
export class Secrets {
  private readonly locked = new WeakMap<Transaction, Promise<KeyIds>>();

  private constructor(
    private readonly keyring: Keyring,
    private readonly signingKey: string,
  ) {}

  /** The signing key is made once and kept encrypted, so that what was signed outlives a rotation. */
  static async load(database: Database, keyring: Keyring): Promise<Secrets> {
    const read = async () => (await readInstallation(database)).signingKey;
    if (!(await read())) {
      await database.transaction(async (tx) =>
        setSigningKeyIfMissing(tx, keyring.encrypt((await lockKeys(tx)).keyId, randomBytes(32).toString('hex'))),
      );
    }
    const encrypted = await read();
    try {
      return new Secrets(keyring, keyring.decrypt(encrypted ?? ''));
    } catch {
      throw new StartError(`${SIGNING_KEY_DAMAGED.message}\n${SIGNING_KEY_DAMAGED.cure}`);
    }
  }

  /** The value must be stored by `tx`. A rotation waits for that transaction to end, and so misses nothing. */
  async encrypt(tx: Transaction, text: string): Promise<string> {
    const keys = this.locked.get(tx) ?? lockKeys(tx);
    this.locked.set(tx, keys);
    return this.keyring.encrypt((await keys).keyId, text);
  }

  decrypt(encrypted: string): string {
    return this.keyring.decrypt(encrypted);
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
