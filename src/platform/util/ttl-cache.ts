import { LRUCache } from 'lru-cache';

/** About what an entry takes besides its key and what `bytesOf` counts. */
const ENTRY_BYTES = 400;

interface SizeLimit<Value> {
  megabytes?: number;
  /** For values that can be large. */
  bytesOf?: (value: Value) => number;
}

/**
 * An `LRUCache` of loads, so that callers who ask together share one. A failure is not kept. `LRUCache.fetch` would not do:
 * it rejects the waiting callers when an entry is deleted during its load.
 */
export class TtlCache<Key extends string | number | null, Value> {
  private readonly entries: LRUCache<string, { value: Promise<Value> }>;

  constructor(
    maxAgeMs: number,
    private readonly sizeLimit: SizeLimit<Value> = {},
  ) {
    this.entries = new LRUCache({ maxSize: (sizeLimit.megabytes ?? 4) * 2 ** 20, ttl: maxAgeMs, ttlResolution: 0 });
  }

  get(key: Key, load: () => Promise<Value>): Promise<Value> {
    const { entries, sizeLimit } = this;
    const name = String(key);
    const known = entries.get(name);
    if (known) return known.value;
    const [value, size] = [load(), ENTRY_BYTES + name.length];
    entries.set(name, { value }, { size });
    const isKept = () => entries.peek(name)?.value === value;
    value.then(
      (loaded) => {
        if (sizeLimit.bytesOf && isKept())
          entries.set(name, { value }, { size: size + sizeLimit.bytesOf(loaded), noUpdateTTL: true });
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
