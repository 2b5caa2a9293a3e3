// Runs the benchmarks one after another. One that misses its target fails the run, but doesn't stop it.
import { spawnSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';

for (const name of [
  'latency',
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
]) {
  console.log(`\n# ${name}`);
  const file = fileURLToPath(new URL(`${name}.mjs`, import.meta.url));
  if (spawnSync(process.execPath, [file], { stdio: 'inherit' }).status !== 0) process.exitCode = 1;
}
