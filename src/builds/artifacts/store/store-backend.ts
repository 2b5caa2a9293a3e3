import type { Readable } from 'node:stream';

export interface StoredFile {
  body: Readable;
  size: number;
}

/** The store can't be used now. Tenants read the message, so it holds a code and no address, path or key. */
export class StoreUnavailable extends Error {}
/** Writing more would leave too little space on the store's disk. */
export class StoreFull extends StoreUnavailable {}
/** This instance's store is not the one that holds the installation's files. */
export class WrongStore extends StoreUnavailable {}

export interface BodyLength {
  /** Null unless it is known beforehand. */
  size: number | null;
  /** An upper bound. */
  maxBytes: number;
}

/** Keeps files by key. A key is ours, never a user's text: ASCII words with "/" between them. */
export interface StoreBackend {
  /** The key shows all of `body` or stays as it was, also if two write it at once. */
  put(key: string, body: Readable, length: BodyLength): Promise<void>;
  /** Null if the store is there and the file is not. */
  get(key: string): Promise<StoredFile | null>;
  size(key: string): Promise<number | null>;
  /** Removes what writes that were cut off have left in a folder. */
  removePartialWrites(folder: string): Promise<void>;
  /** Removes a folder, whose files have these names. One that isn't there is no failure. */
  remove(folder: string, names: string[]): Promise<void>;
  /** Throws `StoreFull` if nothing more may be written. */
  checkFreeSpace?(): Promise<void>;
  close?(): void;
}
