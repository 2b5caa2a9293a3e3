import { cpSync, mkdirSync, writeFileSync } from 'node:fs';
import { constants } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { distAt, refuse, wholeNumber } from '../rig/options.mjs';
import { Sandbox } from '../rig/sandbox.mjs';
import { BREAKS } from './breaks.mjs';
import { check } from './check/check.mjs';
import { FAULTS } from './faults/round.mjs';
import { report } from './report.mjs';
import { playScenario } from './scenario.mjs';

const FULL = {
  builds: 10_000,
  rounds: 4,
  roundSeconds: 60,
  instances: 3,
  executors: 8,
  controllerTracks: 3,
  hostileScales: [0.1, 1],
};
const SHORT = {
  builds: 600,
  rounds: 1,
  roundSeconds: 36,
  instances: 2,
  executors: 6,
  controllerTracks: 6,
  hostileScales: [0.1],
};

const USAGE = `Usage: node chaos/run.mjs [options]

  --seed N       decides the builds and the faults (default 1)
  --short        about a minute: ${SHORT.builds} builds, and each kind of fault once
  --builds N     in place of ${FULL.builds}
  --rounds N     how often each kind of fault strikes (default ${FULL.rounds})
  --faults A,B   only these kinds
  --break NAME   breaks ${Object.keys(BREAKS).join(', ')}; the run must then fail
  --keep FOLDER  saves the records and the processes' logs there
  --dist FOLDER  the build to run (default dist)

Exits with 0 if every promise held, 1 if not, and 2 if the run proves nothing.`;

function readOptions() {
  const [text, flag] = [{ type: 'string' }, { type: 'boolean' }];
  const texts = ['seed', 'builds', 'rounds', 'faults', 'break', 'keep', 'dist'].map((name) => [name, text]);
  try {
    return parseArgs({ options: { ...Object.fromEntries(texts), short: flag, help: flag } }).values;
  } catch (error) {
    return refuse(`${error.message}\n\n${USAGE}`);
  }
}

const given = readOptions();
if (given.help) {
  console.log(USAGE);
  process.exit(0);
}
const size = given.short ? SHORT : FULL;
const options = {
  ...size,
  seed: wholeNumber('seed', given.seed ?? 1, 0),
  builds: wholeNumber('builds', given.builds ?? size.builds, 1),
  rounds: wholeNumber('rounds', given.rounds ?? size.rounds, 1),
  kinds: given.faults?.split(',') ?? Object.keys(FAULTS),
  broken: given.break,
  dist: distAt(given.dist),
};
if (given.break !== undefined && !Object.hasOwn(BREAKS, given.break))
  refuse(`--break must be one of ${Object.keys(BREAKS).join(', ')}`);
if (!options.kinds.every((kind) => Object.hasOwn(FAULTS, kind)))
  refuse(`--faults must be some of ${Object.keys(FAULTS).join(',')}`);
if (given.keep) mkdirSync(given.keep, { recursive: true });

const say = (line) => console.log(`${(performance.now() / 1000).toFixed(0).padStart(4)} s  ${line}`);

function conclude({ violations }, { struck }) {
  const expected = BREAKS[given.break];
  if (expected) {
    return violations.some(({ rule }) => rule === expected)
      ? [1, `FAILED, as it must with the ${given.break} broken: ${expected}`]
      : [2, `INCONCLUSIVE: the ${given.break} was broken, and the checker found no ${expected}`];
  }
  if (violations.length > 0) return [1, `FAILED: ${violations.length} violations`];
  const missed = options.kinds.filter((kind) => !struck.includes(kind));
  return missed.length > 0 ? [2, `INCONCLUSIVE: never struck: ${missed.join(', ')}`] : [0, 'PASSED'];
}

async function run(sandbox) {
  say(`seed ${options.seed}: ${options.builds} builds, ${options.rounds * options.kinds.length} faults`);
  const records = await playScenario(sandbox, options, say);
  if (given.keep) writeFileSync(join(given.keep, 'records.json'), JSON.stringify(records));
  const verdict = check(records);
  console.log(`\n${report(verdict, records)}\n`);
  const [code, conclusion] = conclude(verdict, records);
  say(`seed ${options.seed} ${conclusion}`);
  return code;
}

const sandbox = new Sandbox();
process.on('uncaughtException', sandbox.fail);
const interrupted = new Promise((resolve) => {
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'])
    process.on(signal, () => resolve(128 + constants.signals[signal]));
});
const code = await Promise.race([run(sandbox), interrupted, sandbox.failure]).catch((error) => {
  console.error('The run broke off:', error);
  return 2;
});
try {
  if (given.keep) cpSync(sandbox.directory('logs'), given.keep, { recursive: true });
} finally {
  await sandbox.close();
}
process.exit(code);
