import { readdirSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { refuse } from '../../rig/options.mjs';

const FOLDER = new URL('..', import.meta.url);
const RUNNERS = ['all', 'smoke'];

/** Every other script in bench/ and its subfolders is a benchmark, except those in lib/. Names are as `performance/accept`. */
const BENCHMARKS = readdirSync(FOLDER, { recursive: true })
  .filter((file) => /\.[cm]?js$/.test(file) && !file.startsWith('lib/'))
  .map((file) => ({ name: file.replace(/\.\w+$/, ''), file: fileURLToPath(new URL(file, FOLDER)) }))
  .filter(({ name }) => !RUNNERS.includes(name))
  .sort((a, b) => a.name.localeCompare(b.name));

/** Those that the words name, by their file or their folder; or all, without words. */
export function benchmarksNamed(words) {
  const named = (word) => BENCHMARKS.filter(({ name }) => name.split('/').includes(word));
  if (words.some((word) => named(word).length === 0))
    refuse(`The names are ${[...new Set(BENCHMARKS.flatMap(({ name }) => name.split('/')))].join(', ')}.`);
  return words.length > 0 ? [...new Set(words.flatMap(named))] : BENCHMARKS;
}
