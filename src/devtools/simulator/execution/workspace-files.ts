import type { Bytes } from '../bytes';
import type { Storage } from '../disk';

/** The files in workspaces, by absolute path. None of them is a file of this machine. */
export class WorkspaceFiles {
  constructor(private readonly storage: Storage) {}

  read(path: string): Bytes | undefined {
    return this.storage.get(path);
  }

  write(path: string, content: Bytes): void {
    this.storage.put(path, content);
  }

  append(path: string, content: Bytes): void {
    this.storage.append(path, content);
  }

  /** Makes an empty directory, which `read` then finds. */
  makeDirectory(path: string): void {
    if (this.read(path) === undefined) this.write(path, '');
  }

  /** Makes a workspace if need be, and notes the time. */
  enter(path: string, now: number): void {
    this.makeDirectory(path);
    this.storage.save(`entered:${path}`, now);
  }

  enteredAt(path: string): number {
    return this.storage.load<number>(`entered:${path}`) ?? 0;
  }

  /** The directory and its siblings `@2`, `@tmp` and so on, as far as they exist. */
  withSuffixes(directory: string): string[] {
    const suffixes = this.storage.keys(directory).map((path) => path.slice(directory.length).replace(/\/.*/s, ''));
    return [...new Set(suffixes)].filter((suffix) => /^(@|$)/.test(suffix)).map((suffix) => directory + suffix);
  }

  sizeOf(directory: string): number {
    return this.storage.keys(`${directory}/`).reduce((size, path) => size + (this.read(path)?.length ?? 0), 0);
  }

  /** Paths relative to the directory, at any depth. As in Ant, `.git` is left out. */
  list(directory: string): string[] {
    return this.storage
      .keys(`${directory}/`)
      .filter((path) => !path.endsWith('/.git'))
      .map((path) => path.slice(directory.length + 1));
  }

  /** Removes a file, or a directory with all that is in it. */
  remove(path: string): void {
    for (const each of [path, `entered:${path}`, ...this.storage.keys(`${path}/`)]) this.storage.remove(each);
  }
}
