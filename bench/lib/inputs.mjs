import { parseArgs } from 'node:util';
import { refuse, wholeNumber } from '../chaos/options.mjs';
import { randomStream } from '../chaos/random.mjs';

/** Reads `--seed`, and a `--name N` for each of `defaults`. */
export function readNumbers(defaults = {}) {
  const numbers = Object.entries({ seed: 1, ...defaults });
  const options = Object.fromEntries(numbers.map(([name, value]) => [name, { type: 'string', default: `${value}` }]));
  try {
    const { values } = parseArgs({ options });
    return Object.fromEntries(numbers.map(([name]) => [name, wholeNumber(name, values[name], 1)]));
  } catch (error) {
    const usage = numbers.map(([name, value]) => `--${name} N (default ${value})`).join(', ');
    return refuse(`${error.message}\nThe options are ${usage}.`);
  }
}

/** Seeded choices. Times are milliseconds. */
export function choices(seed, name) {
  const random = randomStream(seed, name);
  return {
    ...random,
    around: (ms, spread) => random.between(Math.round(ms * (1 - spread)), Math.round(ms * (1 + spread))),
    /** The times of `count` arrivals that are independent of each other, and `meanGapMs` apart on average. */
    arrivals: (count, meanGapMs) =>
      Array.from({ length: count }, () => random.between(0, Math.round(count * meanGapMs))).sort((a, b) => a - b),
  };
}
