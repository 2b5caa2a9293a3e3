// Usage: npm run bench -- [names] [options]
// Runs the benchmarks one after another. One that misses its target fails the run, but doesn't stop it.
import { spawnSync } from 'node:child_process';
import { benchmarksNamed } from './lib/catalogue.mjs';

const words = process.argv.slice(2);
const optionsAt = words.findIndex((word) => word.startsWith('-'));
const options = optionsAt < 0 ? [] : words.splice(optionsAt);

for (const { name, file } of benchmarksNamed(words)) {
  // It needs another checkout, so it runs only when it is named.
  if (name === 'compare' && words.length === 0) continue;
  console.log(`\n# ${name}`);
  if (spawnSync(process.execPath, [file, ...options], { stdio: 'inherit' }).status !== 0) process.exitCode = 1;
}
