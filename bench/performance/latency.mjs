// How much later a trigger reaches an idle simulated controller through the scheduler than when it is sent directly.
import { until } from '../../chaos/wait.mjs';
import { judge, printTable } from '../figures.mjs';
import { readNumbers } from '../inputs.mjs';
import { machine } from '../scheduler.mjs';
import { directTrigger, remote } from './remote.mjs';
import { Stand } from './stand.mjs';
import { timeTriggers, TRIGGER_HEADINGS } from './triggers.mjs';
import { coresIn, watchCpu } from './usage.mjs';

const { controllers: most, runs, rounds } = readNumbers({ controllers: 10, runs: 5, rounds: 40 });

const measure = (controllers) =>
  Stand.run(async (stand) => {
    await stand.addControllers(controllers, { executors: 2 });
    const [{ url, token }] = stand.fleet;
    const ended = () => stand.fleet.every(({ executions }) => executions.every(({ finishedAt }) => finishedAt));
    const controller = {
      trigger: await directTrigger(remote(url, 'admin', token)),
      idle: () => until('the fleet to be idle', ended, 5),
    };
    for (const jenkins of stand.fleet) jenkins.onRequest = (request) => controller.onRequest?.(request);
    const cpu = watchCpu(stand.pids);
    return { controllers, ...(await timeTriggers(stand, controller, { runs, rounds })), cpu: cpu() };
  });

const results = [await measure(most), await measure(Math.ceil(most / 10))];
console.log(`Simulated controllers, the medians of ${runs} runs of ${rounds} alternating rounds, ${machine}`);
printTable([
  ['controllers', ...TRIGGER_HEADINGS, 'of one core'],
  ...results.map(({ controllers, cells, cpu }) => [controllers, ...cells, coresIn([cpu])]),
]);
judge(
  'the scheduler adds at most 25 ms to the median',
  results.every(({ addedMs }) => addedMs <= 25),
);
