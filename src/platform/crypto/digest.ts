import { hash } from 'node:crypto';

export const sha256 = (text: string): string => hash('sha256', text);

/** A 128-bit key for a list of values. */
export const digest = (...parts: unknown[]): string => sha256(JSON.stringify(parts)).slice(0, 32);
