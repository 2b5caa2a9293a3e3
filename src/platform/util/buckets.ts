const NONE: ReadonlySet<never> = new Set();

/** The items that have something in common, in the order in which they were added. */
export class Buckets<Key, Item> {
  private readonly members = new Map<Key, Set<Item>>();

  constructor(private readonly keyOf: (item: Item) => Key) {}

  /** How many keys have items. */
  get size(): number {
    return this.members.size;
  }

  keys(): Key[] {
    return [...this.members.keys()];
  }

  of(key: Key): ReadonlySet<Item> {
    return this.members.get(key) ?? NONE;
  }

  add(item: Item): void {
    const key = this.keyOf(item);
    this.members.set(key, (this.members.get(key) ?? new Set<Item>()).add(item));
  }

  delete(item: Item): void {
    const key = this.keyOf(item);
    const items = this.members.get(key);
    if (items?.delete(item) && items.size === 0) this.members.delete(key);
  }
}
