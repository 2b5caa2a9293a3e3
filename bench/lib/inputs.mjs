import { parseArgs } from 'node:util';
import { refuse, wholeNumber } from '../../rig/options.mjs';
import { randomStream } from '../../rig/random.mjs';

/** `--tiny` runs a benchmark's code at the least size, to show that it still works. Its figures mean nothing. */
export const tiny = process.argv.includes('--tiny');

export const sized = (full, whenTiny) => (tiny ? whenTiny : full);

/** Cases that differ only in their numbers. A tiny run takes the first. */
export const variants = (all) => sized(all, all.slice(0, 1));

/** A size, and a tenth of it. */
export const withTenth = (size) => variants([size, Math.ceil(size / 10)]);

/**
 * Reads the command line. `numbers` gives each `--name N` its default and its default under `--tiny`, and `texts` says
 * what each `--name TEXT` takes.
 */
export function readInputs(numbers = {}, texts = {}) {
  const defaults = Object.entries({ seed: [1, 1], ...numbers }).map(([name, sizes]) => [name, sized(...sizes)]);
  const options = { tiny: { type: 'boolean' } };
  for (const [name] of [...defaults, ...Object.entries(texts)]) options[name] = { type: 'string' };
  try {
    const { values } = parseArgs({ options });
    const read = defaults.map(([name, value]) => [name, wholeNumber(name, values[name] ?? String(value), 1)]);
    return { ...values, ...Object.fromEntries(read) };
  } catch (error) {
    const usage = [
      ...defaults.map(([name, value]) => `--${name} N (default ${value})`),
      ...Object.entries(texts).map(([name, what]) => `--${name} ${what}`),
    ];
    return refuse(`${error.message}\nThe options are ${usage.join(', ')} and --tiny.`);
  }
}

/** The names in the comma-separated value of `--option`, each of which must be a key of `all`. Without a value, every key. */
export function someOf(all, option, value) {
  const names = value?.split(',') ?? Object.keys(all);
  if (!names.every((name) => Object.hasOwn(all, name)))
    refuse(`--${option} must be some of ${Object.keys(all).join()}`);
  return names;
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
