/** Remembers answers for a short while. A failure is not remembered. */
export class Recent<Key, Value> {
  private readonly entries = new Map<Key, { at: number; value: Promise<Value> }>();

  constructor(
    private readonly maxAgeMs: number,
    private readonly maxSize = 10_000,
  ) {}

  get(key: Key, load: () => Promise<Value>): Promise<Value> {
    const known = this.entries.get(key);
    if (known && performance.now() - known.at < this.maxAgeMs) return known.value;
    this.entries.delete(key);
    if (this.entries.size >= this.maxSize) this.entries.delete(this.entries.keys().next().value as Key);
    const entry = { at: performance.now(), value: load() };
    this.entries.set(key, entry);
    entry.value.catch(() => this.entries.get(key) === entry && this.entries.delete(key));
    return entry.value;
  }

  delete(key: Key): void {
    this.entries.delete(key);
  }

  clear(): void {
    this.entries.clear();
  }
}
