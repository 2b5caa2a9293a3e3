import { createCipheriv, createDecipheriv, createHmac, hash, hkdfSync, randomBytes } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { Settings } from './settings';

/** What an answer shows in place of a secret. */
export const HIDDEN = '********';

export const sha256 = (text: string): string => hash('sha256', text);

/** A 128-bit key for a list of values. */
export const digest = (...parts: unknown[]): string => sha256(JSON.stringify(parts)).slice(0, 32);

/** Encrypts what must be read again, with JSCHED_SECRET_KEY. */
@Injectable()
export class Secrets {
  /** Tells one key from another without revealing it. */
  readonly keyId: string;
  private readonly cipherKey: Buffer;
  private readonly signingKey: Buffer;

  constructor(settings: Settings) {
    const derive = (use: string) => Buffer.from(hkdfSync('sha256', settings.env.JSCHED_SECRET_KEY, 'jsched', use, 32));
    this.cipherKey = derive('encrypt');
    this.signingKey = derive('sign');
    this.keyId = derive('id').toString('hex', 0, 4);
  }

  /** `<key id>.<base64 of nonce, tag and AES-256-GCM text>` */
  seal(text: string): string {
    const nonce = randomBytes(12);
    const cipher = createCipheriv('aes-256-gcm', this.cipherKey, nonce);
    const body = Buffer.concat([cipher.update(text, 'utf8'), cipher.final()]);
    return `${this.keyId}.${Buffer.concat([nonce, cipher.getAuthTag(), body]).toString('base64')}`;
  }

  open(sealed: string): string {
    const bytes = Buffer.from(sealed.slice(sealed.indexOf('.') + 1), 'base64');
    const cipher = createDecipheriv('aes-256-gcm', this.cipherKey, bytes.subarray(0, 12));
    cipher.setAuthTag(bytes.subarray(12, 28));
    return Buffer.concat([cipher.update(bytes.subarray(28)), cipher.final()]).toString('utf8');
  }

  /** A digest that can't be guessed from its input without the key. */
  sign(text: string): string {
    return createHmac('sha256', this.signingKey).update(text).digest('hex').slice(0, 32);
  }
}
