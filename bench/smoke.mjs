// Usage: node bench/smoke.mjs [names]
// Runs every benchmark with --tiny, several at a time. Each must print something and exit with 0; no timing is judged.
import { execFile } from 'node:child_process';
import { availableParallelism } from 'node:os';
import { promisify } from 'node:util';
import { benchmarksNamed } from './lib/catalogue.mjs';
import { inParallel } from './lib/figures.mjs';

/** This ends one that hangs, or that ignores --tiny. */
const TIMEOUT_MS = 240_000;

async function faultOf(file) {
  try {
    const options = { timeout: TIMEOUT_MS, killSignal: 'SIGKILL' };
    const { stdout } = await promisify(execFile)(process.execPath, [file, '--tiny'], options);
    for (const line of stdout.match(/^Not run: .*/gm) ?? []) console.log(line);
    return stdout.trim() ? undefined : 'It printed nothing. Code that benchmarks share belongs in bench/lib/.';
  } catch ({ killed, stdout, stderr }) {
    return `${killed ? 'It did not end in time.\n' : ''}${stdout}${stderr}`;
  }
}

const benchmarks = benchmarksNamed(process.argv.slice(2));
await inParallel(benchmarks.length, 2 * availableParallelism(), async (index) => {
  const { name, file } = benchmarks[index];
  const began = performance.now();
  const fault = await faultOf(file);
  console.log(
    `${fault === undefined ? 'ok' : 'FAILED'} ${name} (${((performance.now() - began) / 1000).toFixed(0)} s)`,
  );
  if (fault === undefined) return;
  console.log(fault);
  process.exitCode = 1;
});
