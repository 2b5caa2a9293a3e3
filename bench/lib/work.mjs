import { inParallel } from '../figures.mjs';
import { shellJob } from '../scheduler.mjs';

const DURATION = `<properties><hudson.model.ParametersDefinitionProperty><parameterDefinitions>
  <hudson.model.StringParameterDefinition><name>DURATION</name></hudson.model.StringParameterDefinition>
</parameterDefinitions></hudson.model.ParametersDefinitionProperty></properties>`;

export const SLEEPER = shellJob('echo building\nsleep $DURATION\necho done', DURATION);

export const jobNamed = (index) => `jsched-bench-${index}`;

/** Jobs 0 and so on, whose builds sleep for as many seconds as their DURATION says. */
export const saveJobs = (stand, count, detailsOf = () => ({})) =>
  inParallel(count, 8, (index) => {
    const { tenant, requires } = detailsOf(index);
    return stand.api('PUT', `/jobs/${jobNamed(index)}`, { configXml: SLEEPER, requires }, tenant);
  });

export const submit = (stand, job, seconds, { tenant, ...fields } = {}) =>
  stand.api('POST', '/builds', { job: jobNamed(job), parameters: { DURATION: String(seconds) }, ...fields }, tenant);

/** Holds dispatch back until all that `fill` submits waits. */
export async function withPause(stand, fill) {
  await stand.api('POST', '/queue/pause', {});
  await fill();
  await stand.api('POST', '/queue/resume', {});
}

/** The share of the slots' time between two moments that the executions took. */
export function busyShare(executions, slots, { from, to }) {
  const overlap = ({ startedAt, finishedAt }) => Math.min(finishedAt ?? to, to) - Math.max(startedAt, from);
  return executions.reduce((total, it) => total + Math.max(0, overlap(it)), 0) / (slots * (to - from));
}
