import { LRUCache } from 'lru-cache';

/** About what an entry takes besides its key and what `bytesOf` counts. */
const ENTRY_BYTES = 400;

interface Room<Value> {
  megabytes?: number;
  /** For values that can be large. */
  bytesOf?: (value: Value) => number;
}

/**
 * Remembers answers for a short while, and those who ask together share one load. A failure is not remembered. Unlike
 * with `LRUCache.fetch`, a load that is deleted while under way still answers those who wait for it.
 */
export class TtlCache<Key extends string | number | null, Value> {
  private readonly entries: LRUCache<string, { value: Promise<Value> }>;

  constructor(
    maxAgeMs: number,
    private readonly room: Room<Value> = {},
  ) {
    this.entries = new LRUCache({ maxSize: (room.megabytes ?? 4) * 2 ** 20, ttl: maxAgeMs, ttlResolution: 0 });
  }

  get(key: Key, load: () => Promise<Value>): Promise<Value> {
    const { entries, room } = this;
    const name = String(key);
    const known = entries.get(name);
    if (known) return known.value;
    const [value, size] = [load(), ENTRY_BYTES + name.length];
    entries.set(name, { value }, { size });
    const isKept = () => entries.peek(name)?.value === value;
    value.then(
      (loaded) => {
        if (room.bytesOf && isKept())
          entries.set(name, { value }, { size: size + room.bytesOf(loaded), noUpdateTTL: true });
      },
      () => isKept() && entries.delete(name),
    );
    return value;
  }

  delete(key: Key): void {
    this.entries.delete(String(key));
  }

  clear(): void {
    this.entries.clear();
  }
}
