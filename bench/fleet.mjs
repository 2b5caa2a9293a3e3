// A burst over ten unlike simulated controllers, checked against their own records and a webhook receiver's.
import { Cluster } from '../rig/cluster.mjs';
import { concurrentJob } from '../rig/job-xml.mjs';
import { startReceiver } from '../rig/receiver.mjs';
import { delay } from '../rig/wait.mjs';
import { inParallel, judge, machine, repeat, verify } from './lib/figures.mjs';
import { readInputs } from './lib/inputs.mjs';

const { builds, threshold } = readInputs({ builds: [1000, 20], threshold: [100, 5] });
const EXECUTORS = 2;
const BUILD_SECONDS = 0.5;

const capabilitiesOf = (index) => ({
  labels: index < 5 ? ['docker'] : [],
  tools: { jdk: index % 2 ? '17' : '1.8', ...(index >= 7 && { go: '1.20.3' }) },
});

/** Each job's requirements, and, worked out by hand, the controllers that meet them. */
const JOBS = {
  any: [{}, [0, 1, 2, 3, 4, 5, 6, 7, 8, 9]],
  docker: [{ labels: 'docker' }, [0, 1, 2, 3, 4]],
  java8: [{ tools: { jdk: '8' } }, [0, 2, 4, 6, 8]],
  bare17: [{ labels: '!docker', tools: { jdk: '>=11' } }, [5, 7, 9]],
  go: [{ tools: { go: '1.20' } }, [7, 8, 9]],
};

const events = new Map();
let ended = 0;
const receiver = await startReceiver(({ body: { type, data } }, response) => {
  events.set(data.id, [...(events.get(data.id) ?? []), type]);
  if (data.finishedAt) ended++;
  response.end();
});

const accepted = [];
const most = { hot: 0, spilled: 0 };
const env = { JSCHED_QUEUE_THRESHOLD: threshold, JSCHED_RATE_LIMIT: '0' };
const { fleet, seconds } = await Cluster.run({ env }, async (cluster) => {
  const { api } = cluster;
  await repeat(10, (index) =>
    cluster.addSimulator(`c${index}`, { executors: EXECUTORS, capabilities: capabilitiesOf(index) }),
  );
  const names = Object.keys(JOBS);
  for (const name of names)
    await api('PUT', `/jobs/${name}`, { configXml: concurrentJob(`sleep ${BUILD_SECONDS}`), requires: JOBS[name][0] });
  const start = performance.now();
  await inParallel(builds, 20, async (index) => {
    accepted.push(await api('POST', '/builds', { job: names[index % names.length], callbackUrl: receiver.url }));
  });
  while (ended < builds && performance.now() - start < 300_000) {
    const queue = await api('GET', '/queue');
    for (const count of ['hot', 'spilled']) most[count] = Math.max(most[count], queue[count]);
    await delay(100);
  }
  return { fleet: cluster.simulators, seconds: (performance.now() - start) / 1000 };
}).finally(receiver.close);

const executions = fleet.flatMap((jenkins, index) => jenkins.executions.map((execution) => ({ ...execution, index })));
const runsOf = ({ job, number }) =>
  executions.filter((it) => it.job === job && Number(it.parameters.BUILD_NUMBER ?? it.number) === number);
const counts = {
  'executed exactly once': accepted.filter((build) => runsOf(build).length === 1).length,
  'on a controller that fits': executions.filter(({ job, index }) => JOBS[job][1].includes(index)).length,
  'called back, start then end': accepted.filter(({ id }) => String(events.get(id)) === 'build.started,build.succeeded')
    .length,
};
const ideal = (builds * BUILD_SECONDS) / (fleet.length * EXECUTORS);
console.log(`${builds} builds of ${BUILD_SECONDS} s on ${fleet.length} simulated controllers, ${machine}`);
for (const [name, count] of Object.entries(counts)) console.log(`${name.padEnd(28)} ${count}`);
console.log(`${'most hot, most spilled'.padEnd(28)} ${most.hot} (threshold ${threshold}), ${most.spilled}`);
console.log(
  `${'time'.padEnd(28)} ${seconds.toFixed(1)} s, ${(seconds / ideal).toFixed(2)} times that of slots which never stand empty`,
);
verify(
  'each of these holds for every build',
  Object.values(counts).every((count) => count === builds),
);
judge('the hot window stays within its threshold, and the rest spills', most.hot <= threshold && most.spilled > 0);
