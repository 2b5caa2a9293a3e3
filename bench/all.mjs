// Runs the benchmarks one after another. One that misses its target fails the run, but doesn't stop it.
import { spawnSync } from 'node:child_process';
import { basename } from 'node:path';
import { fileURLToPath } from 'node:url';
import { refuse } from '../chaos/options.mjs';

const ALL = [
  'performance/accept',
  'performance/latency',
  'performance/executors',
  'performance/throughput',
  'performance/dispatch',
  'performance/idle',
  'performance/real-jenkins',
  'performance/soak',
  'isolation',
  'fuzz',
  'fleet',
  'makespan',
  'fair-share',
  'backlog',
  'affinity',
  'estimate',
  'artifacts',
  'reports',
  'dashboard',
  'import',
];

const words = process.argv.slice(2);
const optionsAt = words.findIndex((word) => word.startsWith('-'));
const options = optionsAt < 0 ? [] : words.splice(optionsAt);
const named = (word) => ALL.filter((name) => name.split('/').includes(word));
if (words.some((word) => named(word).length === 0))
  refuse(
    `Usage: npm run bench -- [names] [options]\nThe names are performance, ${ALL.map((name) => basename(name)).join(', ')}.`,
  );

for (const name of words.length > 0 ? new Set(words.flatMap(named)) : ALL) {
  console.log(`\n# ${name}`);
  const file = fileURLToPath(new URL(`${name}.mjs`, import.meta.url));
  if (spawnSync(process.execPath, [file, ...options], { stdio: 'inherit' }).status !== 0) process.exitCode = 1;
}
