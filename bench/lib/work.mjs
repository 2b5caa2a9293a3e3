import { concurrentJob, parameters } from '../../rig/job-xml.mjs';
import { inParallel } from './figures.mjs';

export const SLEEPER = concurrentJob('echo building\nsleep $DURATION\necho done', parameters('DURATION'));

export const jobNamed = (index) => `jsched-bench-${index}`;

/** Jobs 0 and so on, whose builds sleep for as many seconds as their DURATION says. */
export const saveJobs = (cluster, count, detailsOf = () => ({})) =>
  inParallel(count, 8, (index) => {
    const { tenant, requires } = detailsOf(index);
    return cluster.api('PUT', `/jobs/${jobNamed(index)}`, { configXml: SLEEPER, requires }, tenant);
  });

export const submit = (cluster, job, seconds, { tenant, ...fields } = {}) =>
  cluster.api('POST', '/builds', { job: jobNamed(job), parameters: { DURATION: String(seconds) }, ...fields }, tenant);

/** Gives a function that makes the body of one submission after another, to those jobs in turn. The builds outlast any run. */
export function longBuildBodies(jobs) {
  let serial = 0;
  return () => JSON.stringify({ job: jobNamed(serial++ % jobs), parameters: { DURATION: '3600' } });
}

/** Holds dispatch back until all that `fill` submits waits. */
export async function withPause(cluster, fill) {
  await cluster.api('POST', '/queue/pause', {});
  await fill();
  await cluster.api('POST', '/queue/resume', {});
}

/** The share of the slots' time between two moments that the executions took. */
export function busyShare(executions, slots, { from, to }) {
  const overlap = ({ startedAt, finishedAt }) => Math.min(finishedAt ?? to, to) - Math.max(startedAt, from);
  return executions.reduce((total, it) => total + Math.max(0, overlap(it)), 0) / (slots * (to - from));
}
