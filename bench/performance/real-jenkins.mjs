// Trigger latency, executor use, and what a build costs the controller, on the Jenkins at JENKINS_URL.
// It needs an administrator's token, and leaves the hook running until that Jenkins restarts: use a scratch one.
// With --tiny and no JENKINS_URL it runs on the simulator, which can't run the hook's Groovy or report its CPU time.
import { hookScript } from '../../dist/jenkins/client/groovy-files.js';
import { startProxy } from '../../rig/proxy.mjs';
import { delay, waitFor } from '../../rig/wait.mjs';
import { column, judge, machine, median, printTable, repeat, spread } from '../lib/figures.mjs';
import { readInputs, sized } from '../lib/inputs.mjs';
import { untilUp, withCluster } from '../lib/performance-cluster.mjs';
import { DIRECT_JOB, directTrigger, realJenkins, remote } from '../lib/remote.mjs';
import { timeTriggers, TRIGGER_HEADINGS } from '../lib/triggers.mjs';
import { busyShare, jobNamed, submit, withPause } from '../lib/work.mjs';

const BUILD_SECONDS = sized(2, 0.1);
const IDLE_SECONDS = sized(30, 0.1);
const CPU_SCRIPT = `print java.lang.management.ManagementFactory.platformMBeanServer.getAttribute(
  new javax.management.ObjectName('java.lang:type=OperatingSystem'), 'ProcessCpuTime') / 1e6`;
const { runs, rounds, each } = readInputs({ runs: [3, 1], rounds: [40, 1], each: [10, 3] });
const { simulator, url, username, apiToken } = await realJenkins('real-jenkins');

/** A proxy in front of the controller counts the requests, and tells `onRequest` of each as it arrives. */
const tap = { requests: 0 };
const proxy = await startProxy(new URL(url).origin, {
  before(request) {
    tap.requests++;
    tap.onRequest?.({ path: request.url.split('?')[0] });
  },
});
tap.url = proxy.url + new URL(url).pathname.replace(/\/$/, '');
const ask = remote(url, username, apiToken);
const read = async (path, tree) => JSON.parse(await ask(`${path}/api/json?tree=${encodeURIComponent(tree)}`));
const script = (text) => ask('/scriptText', { script: text });
const cpuMs = async () => Number(await script(CPU_SCRIPT));
const { totalExecutors: slots } = await read('/computer', 'totalExecutors');
const builds = each * slots;

async function runsOf(job, count) {
  const { allBuilds } = await read(`/job/${job}`, `allBuilds[timestamp,duration,building]{0,${count}}`);
  return allBuilds.map((it) => ({
    startedAt: it.timestamp,
    finishedAt: it.building ? null : it.timestamp + it.duration,
  }));
}

const isIdle = async () =>
  (await read('/queue', 'items[id]')).items.length + (await read('/computer', 'busyExecutors')).busyExecutors === 0;

/** The share is taken while builds still wait. The controller is left alone until they should be over. */
async function backlog(job, fill, drained) {
  const before = { cpuMs: await cpuMs(), requests: tap.requests };
  await fill();
  await delay(each * BUILD_SECONDS * 1000);
  await waitFor('the backlog to end', drained, 250);
  const after = { cpuMs: await cpuMs(), requests: tap.requests };
  const executions = (await runsOf(job, builds)).sort((a, b) => a.startedAt - b.startedAt);
  const window = { from: executions[slots - 1].startedAt, to: executions.at(-slots).startedAt };
  const perBuild = (field) => (after[field] - before[field]) / builds;
  return { busy: 100 * busyShare(executions, slots, window), requests: perBuild('requests'), cpuMs: perBuild('cpuMs') };
}

async function idleShare() {
  const before = await cpuMs();
  await delay(IDLE_SECONDS * 1000);
  return ((await cpuMs()) - before) / (10 * IDLE_SECONDS);
}

async function measure(cluster) {
  const trigger = await directTrigger(remote(tap.url, username, apiToken));
  await cluster.api('PUT', '/controllers/real', { url: tap.url, username, apiToken });
  await untilUp(cluster, 1);
  Object.assign(tap, { trigger, idle: () => waitFor('Jenkins to be idle', isIdle, 10) });
  const latency = await timeTriggers(cluster, tap, { runs, rounds });
  const scheduled = () =>
    backlog(
      jobNamed(0),
      () => withPause(cluster, () => repeat(builds, () => submit(cluster, 0, BUILD_SECONDS))),
      async () => (await cluster.sql('SELECT id FROM builds WHERE finishedAt IS NULL')).length === 0,
    );
  // The first backlog warms the JVM up.
  const polled = (await repeat(runs + 1, scheduled)).slice(1);
  const watched = await idleShare();

  await cluster.api('DELETE', '/controllers/real');
  const bare = await repeat(runs, () =>
    backlog(DIRECT_JOB, () => repeat(builds, () => trigger(BUILD_SECONDS)), isIdle),
  );
  const alone = await idleShare();

  const hook = { JSCHED_URL: cluster.first.url, JSCHED_ENROLMENT_TOKEN: await cluster.tokenFor('enrolment') };
  const groovy = hookScript({ ...hook, JSCHED_CONTROLLER_NAME: 'hooked', JSCHED_CONTROLLER_URL: tap.url });
  await script(groovy);
  simulator?.configure({ hook: { url: hook.JSCHED_URL, token: hook.JSCHED_ENROLMENT_TOKEN, name: 'hooked' } });
  await simulator?.restart();
  await untilUp(cluster, 1);
  const pushed = (await repeat(runs + 1, scheduled)).slice(1);
  return {
    latency,
    watched,
    alone,
    backlogs: { "in Jenkins' own queue": bare, 'with the hook': pushed, 'without the hook': polled },
  };
}

const { latency, backlogs, watched, alone } = await withCluster(measure).finally(async () => {
  await Promise.allSettled([DIRECT_JOB, jobNamed(0)].map((job) => ask(`/job/${job}/doDelete`, {})));
  proxy.close();
});
const version = await script('print Jenkins.VERSION');
await simulator?.close();
console.log(`Jenkins ${version} with ${slots} executors, ${runs} runs, ${machine}`);
printTable([TRIGGER_HEADINGS, latency.cells]);
printTable([
  [`${builds} builds of ${BUILD_SECONDS} s`, 'building', 'requests a build', "controller's CPU ms a build"],
  ...Object.entries(backlogs).map(([name, results]) => [
    name,
    spread(column(results, 'busy'), 1, '%'),
    ...['requests', 'cpuMs'].map((field) => spread(column(results, field), 1)),
  ]),
]);
console.log(`Idle, it takes ${watched.toFixed(2)}% of a core while it is polled, and ${alone.toFixed(2)}% alone.`);
judge('the scheduler adds at most 25 ms to the median', latency.addedMs <= 25);
judge('95% of executor time is spent building with the hook', median(column(backlogs['with the hook'], 'busy')) >= 95);
judge('85% without', median(column(backlogs['without the hook'], 'busy')) >= 85);
