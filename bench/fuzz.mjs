// Looks for texts that crash one of our parsers, or whose cost grows faster than their length.
import { createRequire } from 'node:module';
import { join } from 'node:path';
import fc from 'fast-check';
import { readOptions, wholeNumber } from '../chaos/options.mjs';
import parsersOf from '../test/isolation/parsers.cjs';
import { judge, printTable } from './figures.mjs';

/** Ten times the text may take this many times as long: larger texts leave the processor's caches. */
const MOST_GROWTH = 30;
/** Shorter times are too uneven to compare, and harm nobody. */
const NOISE_MS = 2;

const given = readOptions('Usage: node bench/fuzz.mjs [--seed N] [--seconds N for each parser]', {
  seed: { type: 'string', default: '1' },
  seconds: { type: 'string', default: '20' },
});
const load = createRequire(import.meta.url);

function timeOf(parser, text) {
  const began = performance.now();
  parser.read(text);
  return performance.now() - began;
}

function growthOf(parser, textOf, tries) {
  const [tenth, whole] = [parser.longest / 10, parser.longest - 20].map((length) =>
    Math.min(...Array.from({ length: tries }, () => timeOf(parser, textOf(length)))),
  );
  return { whole, growth: whole / Math.max(tenth, NOISE_MS), parts: textOf.parts };
}

const rows = [['Parser', 'Short texts', 'Long texts', 'Characters', 'Slowest, ms', 'Most growth']];
const faults = [];
for (const parser of parsersOf((path) => load(join(given.dist, path)))) {
  const options = {
    seed: wholeNumber('seed', given.seed, 0),
    numRuns: 1e6,
    interruptAfterTimeLimit: 500 * wholeNumber('seconds', given.seconds, 1),
  };
  const timed = [];
  const time = (textOf) => {
    const once = growthOf(parser, textOf, 1);
    timed.push(once.growth > MOST_GROWTH / 2 ? growthOf(parser, textOf, 3) : once);
  };
  const runs = [fc.property(parser.text, (text) => parser.read(text)), fc.property(parser.growing, time)].map((it) =>
    fc.check(it, options),
  );
  for (const { counterexample: [text] = [], errorInstance } of runs.filter((run) => run.counterexample))
    faults.push(`${parser.name} crashes on ${JSON.stringify(text.parts ?? text)}: ${String(errorInstance)}`);
  for (const { parts, whole } of timed.filter(({ growth }) => growth > MOST_GROWTH).slice(0, 5))
    faults.push(`${parser.name} takes ${Math.round(whole)} ms when the middle of ${JSON.stringify(parts)} repeats`);
  const most = (field) => timed.reduce((largest, it) => Math.max(largest, it[field]), 0).toFixed(1);
  rows.push([parser.name, ...runs.map(({ numRuns }) => numRuns), parser.longest, most('whole'), most('growth')]);
}
printTable(rows);
for (const fault of faults) console.log(fault);
judge(`no crash, and ten times the text takes at most ${MOST_GROWTH} times as long`, faults.length === 0);
