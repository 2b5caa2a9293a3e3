// Looks for texts that crash one of our parsers, or whose cost grows faster than their length.
import { createRequire } from 'node:module';
import { join } from 'node:path';
import fc from 'fast-check';
import { distAt } from '../rig/options.mjs';
import parsersOf from '../test/isolation/parsers.cjs';
import { judge, printTable, verify } from './lib/figures.mjs';
import { readInputs, sized } from './lib/inputs.mjs';

/** Ten times the text may take this many times as long: larger texts leave the processor's caches. */
const MOST_GROWTH = 30;
/** Shorter times are too uneven to compare, and harm nobody. */
const NOISE_MS = 2;

const { seed, seconds, dist } = readInputs({ seconds: [20, 1] }, { dist: 'FOLDER' });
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
const [crashes, slow] = [[], []];
for (const parser of parsersOf((path) => load(join(distAt(dist), path)))) {
  const options = { seed, numRuns: sized(1e6, 1), interruptAfterTimeLimit: 500 * seconds };
  const timed = [];
  const time = (textOf) => {
    const once = growthOf(parser, textOf, 1);
    timed.push(once.growth > MOST_GROWTH / 2 ? growthOf(parser, textOf, 3) : once);
  };
  const runs = [fc.property(parser.text, (text) => parser.read(text)), fc.property(parser.growing, time)].map((it) =>
    fc.check(it, options),
  );
  for (const { counterexample: [text] = [], errorInstance } of runs.filter((run) => run.counterexample))
    crashes.push(`${parser.name} crashes on ${JSON.stringify(text.parts ?? text)}: ${String(errorInstance)}`);
  for (const { parts, whole } of timed.filter(({ growth }) => growth > MOST_GROWTH).slice(0, 5))
    slow.push(`${parser.name} takes ${Math.round(whole)} ms when the middle of ${JSON.stringify(parts)} repeats`);
  const most = (field) => timed.reduce((largest, it) => Math.max(largest, it[field]), 0).toFixed(1);
  rows.push([parser.name, ...runs.map(({ numRuns }) => numRuns), parser.longest, most('whole'), most('growth')]);
}
printTable(rows);
for (const fault of [...crashes, ...slow]) console.log(fault);
verify('no parser crashes', crashes.length === 0);
judge(`ten times the text takes at most ${MOST_GROWTH} times as long`, slow.length === 0);
