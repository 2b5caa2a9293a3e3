import { createHash } from 'node:crypto';

/** One stream of a seed's choices. Streams with different names don't disturb each other, whatever their timing. */
export function randomStream(seed, name) {
  let drawn = 0;
  const next = () => createHash('sha256').update(`${seed}/${name}/${drawn++}`).digest().readUInt32BE() / 2 ** 32;
  const between = (least, most) => least + Math.floor(next() * (most - least + 1));
  return {
    between,
    chance: (probability) => next() < probability,
    pick: (items) => items[between(0, items.length - 1)],
    shuffled: (items) =>
      items
        .map((item) => ({ item, rank: next() }))
        .sort((a, b) => a.rank - b.rank)
        .map(({ item }) => item),
    /** Takes `[weight, value]` pairs. */
    weighted(pairs) {
      let left = next() * pairs.reduce((sum, [weight]) => sum + weight, 0);
      return pairs.find(([weight]) => (left -= weight) < 0)[1];
    },
  };
}
