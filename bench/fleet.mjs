// A burst over ten unlike simulated controllers, checked against their own records and a webhook receiver's.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { setTimeout as delay } from 'node:timers/promises';
import { SimulatedJenkins } from '../dist/devtools/simulator/index.js';
import { machine, shellJob, withScheduler } from './scheduler.mjs';

const BUILDS = 1000;
const THRESHOLD = 100;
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
const receiver = createServer((request, response) => {
  void json(request).then(({ type, data }) => {
    events.set(data.id, [...(events.get(data.id) ?? []), type]);
    if (data.finishedAt) ended++;
    response.end();
  });
});
await once(receiver.listen(0, '127.0.0.1'), 'listening');
const callbackUrl = `http://127.0.0.1:${receiver.address().port}/`;
const fleet = await Promise.all(Array.from({ length: 10 }, () => SimulatedJenkins.start({ executors: EXECUTORS })));

const accepted = [];
const most = { hot: 0, spilled: 0 };
const seconds = await withScheduler(
  { JSCHED_QUEUE_THRESHOLD: String(THRESHOLD), JSCHED_RATE_LIMIT: '0' },
  async (api) => {
    for (const [index, { url, token }] of fleet.entries()) {
      await api('PUT', `/controllers/c${index}`, {
        url,
        username: 'admin',
        apiToken: token,
        capabilities: capabilitiesOf(index),
      });
    }
    const names = Object.keys(JOBS);
    for (const name of names)
      await api('PUT', `/jobs/${name}`, { configXml: shellJob(`sleep ${BUILD_SECONDS}`), requires: JOBS[name][0] });
    const start = performance.now();
    let sent = 0;
    const caller = async () => {
      while (sent < BUILDS)
        accepted.push(await api('POST', '/builds', { job: names[sent++ % names.length], callbackUrl }));
    };
    await Promise.all(Array.from({ length: 20 }, caller));
    while (ended < BUILDS && performance.now() - start < 300_000) {
      const queue = await api('GET', '/queue');
      for (const count of ['hot', 'spilled']) most[count] = Math.max(most[count], queue[count]);
      await delay(100);
    }
    return (performance.now() - start) / 1000;
  },
).finally(() => Promise.all(fleet.map((jenkins) => jenkins.close())));
receiver.close();

const executions = fleet.flatMap((jenkins, index) => jenkins.executions.map((execution) => ({ ...execution, index })));
const runsOf = ({ job, number }) =>
  executions.filter((it) => it.job === job && it.parameters.BUILD_NUMBER === String(number));
const counts = {
  'executed exactly once': accepted.filter((build) => runsOf(build).length === 1).length,
  'on a controller that fits': executions.filter(({ job, index }) => JOBS[job][1].includes(index)).length,
  'called back, start then end': accepted.filter(({ id }) => String(events.get(id)) === 'build.started,build.succeeded')
    .length,
};
const ideal = (BUILDS * BUILD_SECONDS) / (fleet.length * EXECUTORS);
console.log(`${BUILDS} builds of ${BUILD_SECONDS} s on ${fleet.length} simulated controllers, ${machine}`);
for (const [name, count] of Object.entries(counts)) console.log(`${name.padEnd(28)} ${count}`);
console.log(`${'most hot, most spilled'.padEnd(28)} ${most.hot} (threshold ${THRESHOLD}), ${most.spilled}`);
console.log(
  `${'time'.padEnd(28)} ${seconds.toFixed(1)} s, ${(seconds / ideal).toFixed(2)} times that of slots which never stand empty`,
);
process.exitCode = Number(
  Object.values(counts).some((count) => count !== BUILDS) || most.hot > THRESHOLD || most.spilled === 0,
);
