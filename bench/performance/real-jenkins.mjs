// Trigger latency, executor use, and what a build costs the controller, on the Jenkins at JENKINS_URL.
// It needs an administrator's token, and leaves the hook running until that Jenkins restarts: use a scratch one.
import { delay, until } from '../../chaos/wait.mjs';
import { hookScript } from '../../dist/jenkins/client/groovy-files.js';
import { column, judge, median, printTable, repeat, spread } from '../figures.mjs';
import { readNumbers } from '../inputs.mjs';
import { machine } from '../scheduler.mjs';
import { DIRECT_JOB, directTrigger, remote } from './remote.mjs';
import { Stand } from './stand.mjs';
import { startTap } from './tap.mjs';
import { timeTriggers, TRIGGER_HEADINGS } from './triggers.mjs';
import { busyShare, jobNamed, submit, withPause } from './work.mjs';

const BUILD_SECONDS = 2;
const IDLE_SECONDS = 30;
const CPU_SCRIPT = `print java.lang.management.ManagementFactory.platformMBeanServer.getAttribute(
  new javax.management.ObjectName('java.lang:type=OperatingSystem'), 'ProcessCpuTime') / 1e6`;
const { runs, rounds, each } = readNumbers({ runs: 3, rounds: 40, each: 10 });
const { JENKINS_URL, JENKINS_USER: username, JENKINS_TOKEN: apiToken } = process.env;
if (!JENKINS_URL || !username || !apiToken) {
  console.log('Not run: set JENKINS_URL, JENKINS_USER and JENKINS_TOKEN.');
  process.exit();
}

const url = JENKINS_URL.replace(/\/+$/, '');
const tap = await startTap(url);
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
  await until('the backlog to end', drained, 250);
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

async function measure(stand) {
  const trigger = await directTrigger(remote(tap.url, username, apiToken));
  await stand.api('PUT', '/controllers/real', { url: tap.url, username, apiToken });
  await stand.untilUp(1);
  Object.assign(tap, { trigger, idle: () => until('Jenkins to be idle', isIdle, 10) });
  const latency = await timeTriggers(stand, tap, { runs, rounds });
  const scheduled = () =>
    backlog(
      jobNamed(0),
      () => withPause(stand, () => repeat(builds, () => submit(stand, 0, BUILD_SECONDS))),
      async () => (await stand.sql('SELECT id FROM builds WHERE finishedAt IS NULL')).length === 0,
    );
  // The first backlog warms the JVM up.
  const polled = (await repeat(runs + 1, scheduled)).slice(1);
  const watched = await idleShare();

  await stand.api('DELETE', '/controllers/real');
  const bare = await repeat(runs, () =>
    backlog(DIRECT_JOB, () => repeat(builds, () => trigger(BUILD_SECONDS)), isIdle),
  );
  const alone = await idleShare();

  const hook = { JSCHED_URL: stand.leader.url, JSCHED_ENROLMENT_TOKEN: await stand.tokenFor('enrolment') };
  await script(hookScript({ ...hook, JSCHED_CONTROLLER_NAME: 'hooked', JSCHED_CONTROLLER_URL: tap.url }));
  await stand.untilUp(1);
  const pushed = (await repeat(runs + 1, scheduled)).slice(1);
  return {
    latency,
    watched,
    alone,
    backlogs: { "in Jenkins' own queue": bare, 'with the hook': pushed, 'without the hook': polled },
  };
}

const { latency, backlogs, watched, alone } = await Stand.run(measure).finally(async () => {
  await Promise.allSettled([DIRECT_JOB, jobNamed(0)].map((job) => ask(`/job/${job}/doDelete`, {})));
  await tap.close();
});
console.log(`Jenkins ${await script('print Jenkins.VERSION')} with ${slots} executors, ${runs} runs, ${machine}`);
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
