import { createCipheriv, createDecipheriv, hkdfSync, randomBytes } from 'node:crypto';
import type { Settings } from '../config/settings';
import { DatabaseUnavailable } from '../database/database-errors';

/** Ids of keys. An id tells one key from another without revealing it. */
export interface KeyIds {
  keyId: string;
  oldKeyId: string | null;
}

/** The key was changed while this instance was out of touch. As in an outage, its work is left to another. */
export class KeyMissing extends DatabaseUnavailable {}

const derive = (key: string, use: string) => Buffer.from(hkdfSync('sha256', key, 'jsched', use, 32));
const idOf = (key: string) => derive(key, 'id').toString('hex', 0, 4);

/** The keys that this process was given: JSCHED_SECRET_KEY and, around a rotation, JSCHED_OLD_SECRET_KEY. */
export class Keyring implements KeyIds {
  readonly keyId: string;
  readonly oldKeyId: string | null;
  private readonly cipherKeys: Map<string, Buffer>;

  constructor(key: string, oldKey = key) {
    this.keyId = idOf(key);
    this.oldKeyId = oldKey === key ? null : idOf(oldKey);
    this.cipherKeys = new Map([key, oldKey].map((each) => [idOf(each), derive(each, 'encrypt')]));
  }

  static of({ env }: Settings): Keyring {
    return new Keyring(env.JSCHED_SECRET_KEY, env.JSCHED_OLD_SECRET_KEY);
  }

  /** `<key id>.<base64 of nonce, tag and AES-256-GCM text>` */
  encrypt(keyId: string, text: string): string {
    const nonce = randomBytes(12);
    const cipher = createCipheriv('aes-256-gcm', this.cipherKey(keyId), nonce);
    const body = Buffer.concat([cipher.update(text, 'utf8'), cipher.final()]);
    return `${keyId}.${Buffer.concat([nonce, cipher.getAuthTag(), body]).toString('base64')}`;
  }

  decrypt(encrypted: string): string {
    const [, keyId, base64] = /^([\da-f]{8})\.(.*)$/s.exec(encrypted) ?? [];
    if (!keyId || !base64) throw new Error('a sealed value is damaged');
    const bytes = Buffer.from(base64, 'base64');
    const cipher = createDecipheriv('aes-256-gcm', this.cipherKey(keyId), bytes.subarray(0, 12));
    cipher.setAuthTag(bytes.subarray(12, 28));
    return Buffer.concat([cipher.update(bytes.subarray(28)), cipher.final()]).toString('utf8');
  }

  /** Why this keyring can't serve a database that uses the given keys, and the cure. Null if it can. */
  faultWith({ keyId, oldKeyId }: KeyIds): { message: string; cure: string } | null {
    const missing = [keyId, oldKeyId ?? keyId].find((id) => !this.cipherKeys.has(id));
    if (!missing) return null;
    const old = this.oldKeyId ? `JSCHED_OLD_SECRET_KEY is ${this.oldKeyId}` : 'JSCHED_OLD_SECRET_KEY is not set';
    const given = `JSCHED_SECRET_KEY is ${this.keyId} and ${old}`;
    if (oldKeyId) {
      return {
        message: `The database's secrets are being moved from the key ${oldKeyId} to the key ${keyId}, but ${given}.`,
        cure: 'Set JSCHED_SECRET_KEY to the new key and JSCHED_OLD_SECRET_KEY to the old one, until `jsched keys get` says that the old one may go.',
      };
    }
    return {
      message: `The database's secrets are encrypted with the key ${keyId}, but ${given}.`,
      cure: 'Set JSCHED_SECRET_KEY to the key of this database. To change keys, set that one as JSCHED_OLD_SECRET_KEY; see docs/operating/keys-and-tls.md.',
    };
  }

  private cipherKey(keyId: string): Buffer {
    const key = this.cipherKeys.get(keyId);
    if (!key) throw new KeyMissing(`this instance lacks the key ${keyId}`);
    return key;
  }
}
