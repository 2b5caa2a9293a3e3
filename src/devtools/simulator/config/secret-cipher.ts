import { createCipheriv, createDecipheriv, createHmac } from 'node:crypto';

const IV_BYTES = 12;
const TAG_BYTES = 16;

/** Secrets as `config.xml` shows them: readable only by the controller that wrote them. */
export class SecretCipher {
  constructor(private readonly key: Buffer) {}

  encrypt(plain: string): string {
    // A secret reads back the same each time, as it does from Jenkins.
    const iv = createHmac('sha256', this.key).update(plain).digest().subarray(0, IV_BYTES);
    const cipher = createCipheriv('aes-256-gcm', this.key, iv);
    const encrypted = Buffer.concat([cipher.update(plain, 'utf8'), cipher.final()]);
    return `{AQAAABAAAAAQ${Buffer.concat([iv, cipher.getAuthTag(), encrypted]).toString('base64')}}`;
  }

  /** Anything that this controller can't decrypt is the literal value. */
  decrypt(value: string): string {
    const payload = /^\{AQAAABAAAAAQ(.+)\}$/.exec(value)?.[1];
    if (!payload) return value;
    try {
      const bytes = Buffer.from(payload, 'base64');
      const decipher = createDecipheriv('aes-256-gcm', this.key, bytes.subarray(0, IV_BYTES));
      decipher.setAuthTag(bytes.subarray(IV_BYTES, IV_BYTES + TAG_BYTES));
      return Buffer.concat([decipher.update(bytes.subarray(IV_BYTES + TAG_BYTES)), decipher.final()]).toString();
    } catch {
      return value;
    }
  }
}
