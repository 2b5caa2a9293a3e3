// What a `build` step's round trip and a lock's hand-over cost on the fleet, and on one Jenkins with the real plugins.
// The Jenkins at JENKINS_URL plays both, in turns: its own jobs keep the plugins' steps. With JENKINS_URL_2, which must have
// the same login and clock, the fleet's child and its second holder run there. Use scratch ones.
// With --tiny and no JENKINS_URL only the fleet runs, on the simulator, whose scripts can't read a clock.
import { pipeline } from '../../rig/job-xml.mjs';
import { delay, waitFor } from '../../rig/wait.mjs';
import { inParallel, judge, machine, median, printTable, repeat, spread, verify } from '../lib/figures.mjs';
import { readInputs, sized } from '../lib/inputs.mjs';
import { untilUp, withCluster } from '../lib/performance-cluster.mjs';
import { realJenkins, remote } from '../lib/remote.mjs';

const MOST_ADDED_MS = 1000;
/** Long enough for the other build to have asked for the lock again. */
const HOLD_MS = sized(1000, 50);
const POLL_MS = sized(1000, 25);
const { runs, rounds } = readInputs({ runs: [3, 1], rounds: [10, 2] });
const { simulator, url, username, apiToken } = await realJenkins('fleet-steps');
const secondUrl = simulator ? undefined : process.env.JENKINS_URL_2?.replace(/\/+$/, '');
const urls = secondUrl ? [url, secondUrl] : [url];
const controllers = urls.map((each) => remote(each, username, apiToken));

const NOW = simulator ? '0' : 'System.currentTimeMillis()';
const looped = (script) =>
  `for (round in [${Array.from({ length: rounds }, (_, index) => index).join(', ')}]) {\n${script}\n}`;

const LOCKER = looped(`def asked = ${NOW}
def entered = 0
def left = 0
lock('jsched-bench') {
  entered = ${NOW}
  sleep time: ${HOLD_MS}, unit: 'MILLISECONDS'
  left = ${NOW}
}
echo "seen \${asked} \${entered} \${left}"`);

const parentOf = (child) =>
  looped(`def asked = ${NOW}
build job: '${child}', quietPeriod: 0
echo "seen \${asked} \${${NOW}}"`);

/** The four jobs of one side. `on` is the index of the controller that each runs on. */
function jobsOf(side, far) {
  const job = (role, on, script) => ({ name: `jsched-bench-${side}-${role}`, on, xml: pipeline(script) });
  const child = job('child', far, "echo 'building'");
  return {
    child,
    parent: job('parent', 0, parentOf(child.name)),
    first: job('first', 0, LOCKER),
    second: job('second', far, LOCKER),
  };
}

const plain = {
  jobs: jobsOf('plain', 0),
  save: ({ name, xml }) => controllers[0](`/createItem?name=${name}`, xml),
  async run({ name }) {
    const read = async (tree) => JSON.parse(await controllers[0](`/job/${name}/api/json?tree=${tree}`));
    const { nextBuildNumber } = await read('nextBuildNumber');
    await controllers[0](`/job/${name}/build?delay=0sec`, {});
    while ((await read('lastCompletedBuild[number]')).lastCompletedBuild?.number !== nextBuildNumber)
      await delay(POLL_MS);
  },
};

const FLEET_JOBS = jobsOf('fleet', controllers.length - 1);

const fleetOf = (cluster) => ({
  jobs: FLEET_JOBS,
  save: ({ name, xml, on }) => cluster.api('PUT', `/jobs/${name}`, { configXml: xml, requires: { labels: `c${on}` } }),
  async run({ name }) {
    const { id } = await cluster.api('POST', '/builds', { job: name });
    const read = () => cluster.api('GET', `/builds/${id}`);
    await waitFor(`${name} to start`, async () => (await read()).status !== 'queued');
    while (!(await read()).finishedAt) await delay(POLL_MS);
  },
});

/** Runs a job, and gives the numbers on each of its log's lines that begin with "seen". */
async function timesOf(side, job) {
  await side.run(job);
  const log = await controllers[job.on](`/job/${job.name}/lastBuild/consoleText`);
  const lines = log.match(/^seen .*/gm) ?? [];
  if (lines.length !== rounds || !log.includes('Finished: SUCCESS')) throw new Error(`${job.name} failed:\n${log}`);
  return lines.map((line) => line.split(' ').slice(1).map(Number));
}

async function measure(side) {
  const { parent, first, second } = side.jobs;
  const trips = (await timesOf(side, parent)).map(([asked, returned]) => returned - asked);
  const holds = (await Promise.all([first, second].map((job) => timesOf(side, job))))
    .flat()
    .map(([asked, entered, left]) => ({ asked, entered, left }))
    .sort((a, b) => a.entered - b.entered);
  // It is a hand-over only if the next holder was waiting already.
  const handOvers = holds
    .slice(1)
    .flatMap((next, index) => (next.asked <= holds[index].left ? next.entered - holds[index].left : []));
  return { trips, handOvers };
}

async function compare(cluster) {
  await inParallel(urls.length, 2, (index) =>
    cluster.api('PUT', `/controllers/c${index}`, {
      url: urls[index],
      username,
      apiToken,
      capabilities: { labels: [`c${index}`] },
    }),
  );
  await untilUp(cluster, urls.length);
  const sides = { ...(!simulator && { 'One Jenkins': plain }), 'The fleet': fleetOf(cluster) };
  const results = Object.fromEntries(Object.keys(sides).map((name) => [name, []]));
  for (const side of Object.values(sides)) for (const job of Object.values(side.jobs)) await side.save(job);
  // The first turn warms the JVMs up.
  await repeat(simulator ? runs : runs + 1, async (turn) => {
    for (const [name, side] of Object.entries(sides)) {
      const result = await measure(side);
      if (simulator || turn > 0) results[name].push(result);
    }
  });
  return results;
}

const results = await withCluster(compare).finally(async () => {
  const jobs = [plain.jobs, FLEET_JOBS].flatMap((each) => Object.values(each));
  await Promise.allSettled(jobs.map(({ name, on }) => controllers[on](`/job/${name}/doDelete`, {})));
  await simulator?.close();
});

const MEASURES = { trips: "a `build` step's round trip", handOvers: "a lock's hand-over" };
const all = (side, field) => results[side]?.flatMap((result) => result[field]) ?? [];
console.log(`${runs} runs of ${rounds} rounds, with ${urls.length} in the fleet, ${machine}`);
printTable([
  ['', ...Object.values(MEASURES)],
  ...Object.keys(results).map((side) => [
    side,
    ...Object.keys(MEASURES).map((field) => spread(all(side, field), 0, ' ms')),
  ]),
]);
const handOvers = all('The fleet', 'handOvers');
if (!simulator)
  verify('the lock was handed over, and never shared', handOvers.length > 0 && handOvers.every((ms) => ms >= 0));
for (const [field, what] of Object.entries(MEASURES)) {
  const addedMs = median(all('The fleet', field)) - median(all('One Jenkins', field));
  judge(`${what} takes at most 1 s more than on one Jenkins`, addedMs <= MOST_ADDED_MS);
}
