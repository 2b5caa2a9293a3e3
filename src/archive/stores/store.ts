import type { Readable } from 'node:stream';

export interface StoredFile {
  body: Readable;
  size: number;
}

/** Keeps files by key. A key is ours, never a user's text: ASCII words with "/" between them. */
export interface Store {
  /** The key shows all of `body` or stays as it was, also if two write it at once. `body` has at most `mostBytes`. */
  put(key: string, body: Readable, mostBytes: number): Promise<void>;
  /** Null if the store is there and the file is not. */
  get(key: string): Promise<StoredFile | null>;
  size(key: string): Promise<number | null>;
  /** Removes what writes that were cut off have left in a folder. */
  tidy(folder: string): Promise<void>;
  /** Removes a folder, whose files have these names. One that isn't there is no failure. */
  remove(folder: string, names: string[]): Promise<void>;
  close?(): void;
}
