// How much later a trigger reaches an idle simulated controller through the scheduler than when it is sent directly.
import { judge, machine, printTable } from '../lib/figures.mjs';
import { readInputs, withTenth } from '../lib/inputs.mjs';
import { timeSimulatedTriggers, TRIGGER_HEADINGS } from '../lib/triggers.mjs';
import { coresIn } from '../lib/usage.mjs';

const { controllers: most, runs, rounds } = readInputs({ controllers: [10, 1], runs: [5, 1], rounds: [40, 2] });

const results = [];
for (const controllers of withTenth(most))
  results.push({ controllers, ...(await timeSimulatedTriggers({ controllers, runs, rounds })) });
console.log(`Simulated controllers, the medians of ${runs} runs of ${rounds} alternating rounds, ${machine}`);
printTable([
  ['controllers', ...TRIGGER_HEADINGS, 'of one core'],
  ...results.map(({ controllers, cells, cpu }) => [controllers, ...cells, coresIn([cpu])]),
]);
judge(
  'the scheduler adds at most 25 ms to the median',
  results.every(({ addedMs }) => addedMs <= 25),
);
