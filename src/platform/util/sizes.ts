export const KB = 1024;
export const MB = 1024 * KB;

/** What a number, a time, or the punctuation around a value is taken to need. */
const OVERHEAD = 8;

/** About how many bytes a value takes in a statement or as JSON. It stops counting once it is past `most`. */
export function sizeOf(value: unknown, most = Infinity): number {
  if (typeof value === 'string') return OVERHEAD + Buffer.byteLength(value);
  if (value instanceof Uint8Array) return OVERHEAD + value.length;
  let size = OVERHEAD;
  if (!value || typeof value !== 'object') return size;
  for (const inner of Array.isArray(value) ? value : Object.values(value)) {
    size += sizeOf(inner, most - size);
    if (size > most) break;
  }
  return size;
}

/** Cuts a list into portions that weigh at most `most`. A heavier item is a portion by itself. */
export function* portions<Item>(
  items: readonly Item[],
  most: number,
  weigh: (item: Item) => number = (item) => sizeOf(item),
): Generator<Item[], undefined> {
  let [from, weight] = [0, 0];
  for (const [index, item] of items.entries()) {
    const own = weigh(item);
    if (index > from && weight + own > most) {
      yield items.slice(from, index);
      [from, weight] = [index, 0];
    }
    weight += own;
  }
  if (from < items.length) yield items.slice(from);
}
