import { renameSync, writeFileSync } from 'node:fs';
import type { Lifetime } from './clock';
import { appendLine, recoverLines } from './json-lines';

type Change = ['put' | 'append', string, string] | ['remove', string];

export type Backup = ReadonlyMap<string, string>;

/** What outlives a crash: strings by key, journalled to a file when the controller has a home. */
export class Disk {
  private entries = new Map<string, string>();

  constructor(private readonly file?: string) {
    for (const change of recoverLines<Change>(file)) this.apply(change);
    this.compact();
  }

  get(key: string): string | undefined {
    return this.entries.get(key);
  }

  keys(prefix: string): string[] {
    return [...this.entries.keys()].filter((key) => key.startsWith(prefix));
  }

  sizeOf(prefix: string): number {
    return this.keys(prefix).reduce((size, key) => size + (this.get(key)?.length ?? 0), 0);
  }

  change(change: Change): void {
    this.apply(change);
    appendLine(this.file, change);
  }

  backup(): Backup {
    return new Map(this.entries);
  }

  restore(backup: Backup): void {
    this.entries = new Map(backup);
    this.compact();
  }

  private apply(change: Change): void {
    const key = change[1];
    if (change[0] === 'remove') this.entries.delete(key);
    else this.entries.set(key, change[0] === 'put' ? change[2] : (this.get(key) ?? '') + change[2]);
  }

  private compact(): void {
    if (!this.file) return;
    const draft = `${this.file}.new`;
    writeFileSync(draft, '');
    for (const [key, value] of this.entries) appendLine(draft, ['put', key, value]);
    renameSync(draft, this.file);
  }
}

/** A disk as one process sees it: a process that has died writes nothing. */
export class Storage {
  constructor(
    private readonly disk: Disk,
    private readonly lifetime: Lifetime,
  ) {}

  get(key: string): string | undefined {
    return this.disk.get(key);
  }

  keys(prefix: string): string[] {
    return this.disk.keys(prefix);
  }

  load<T>(key: string): T | undefined {
    const json = this.get(key);
    return json === undefined ? undefined : (JSON.parse(json) as T);
  }

  save(key: string, value: unknown): void {
    this.put(key, JSON.stringify(value));
  }

  put(key: string, value: string): void {
    if (this.lifetime.alive) this.disk.change(['put', key, value]);
  }

  append(key: string, value: string): void {
    if (this.lifetime.alive) this.disk.change(['append', key, value]);
  }

  remove(key: string): void {
    if (this.lifetime.alive && this.get(key) !== undefined) this.disk.change(['remove', key]);
  }
}
