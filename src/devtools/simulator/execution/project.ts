import { posix } from 'node:path';
import { asStrings } from '../config/parameters';
import { child, childrenOf, element, isTrue, textOf, type XmlElement } from '../config/xml';
import { JENKINS_HOME } from '../model/built-in-node';
import type { Jenkins } from '../model/jenkins';
import type { Run } from '../model/run';
import { BuildSteps } from './build-steps';
import { type Environment, environmentOf, nodeVariables, tagOf } from './environment';
import { withExecutor } from './executors';
import { fetchInto, gitVariables, revisionOf } from './git';
import { Interruption, Unsupported } from './run-thread';

/** Runs a freestyle, Maven or matrix job. */
export async function runProject(jenkins: Jenkins, run: Run): Promise<void> {
  const { node, lifetime } = jenkins;
  const { job, record } = run;
  const custom = textOf(job.config, 'customWorkspace')?.trim();
  const workspace = custom ? posix.resolve(JENKINS_HOME, custom) : node.freeWorkspace(job.fullName);
  record.workspace = workspace;
  jenkins.files.enter(workspace, lifetime.now());
  run.say(`Running as SYSTEM\nBuilding in workspace ${workspace}`);
  try {
    // Jenkins takes no lease on a custom workspace, so another build may be given the same directory.
    await (custom
      ? build(jenkins, run, workspace)
      : node.inWorkspace(workspace, run, () => build(jenkins, run, workspace)));
  } catch (error) {
    await lifetime.moment();
    if (error instanceof Interruption) run.say(`Build was aborted\n${error.message}`);
    else run.say(`FATAL: ${error instanceof Error ? error.message : String(error)}`);
    run.worsen(error instanceof Interruption ? error.result : 'FAILURE');
  }
  killLookalikes(run);
  if (!child(job.config, 'actions')) job.config.children.push(element('actions'));
  run.worsen('SUCCESS');
  await lifetime.moment();
  record.duration = Math.max(1, lifetime.now() - record.timestamp);
  record.building = false;
  await lifetime.moment();
}

/** When a run ends, Jenkins kills the processes that have its variables. Another run's parameters can imitate those. */
function killLookalikes({ job, number }: Run): void {
  const own = { BUILD_NUMBER: `${number}`, BUILD_ID: `${number}`, BUILD_TAG: tagOf(job.fullName, number) };
  const marks = Object.entries({ ...own, JENKINS_SERVER_COOKIE: undefined, HUDSON_SERVER_COOKIE: undefined });
  for (const other of job.runs) {
    if (!other.record.building || other.number === number) continue;
    const given = asStrings(other.record.parameters);
    if (marks.every(([name, value]) => given[name] === value))
      other.thread.interrupt(new Interruption('Terminated', 'FAILURE', 'script'));
  }
}

async function build(jenkins: Jenkins, run: Run, workspace: string): Promise<void> {
  const { config, kind } = run.job;
  const environment = environmentOf(run, nodeVariables(workspace, jenkins.node.labels));
  const checkout = revisionOf(jenkins.settings, child(config, 'scm'), environment);
  if (checkout) {
    await fetchInto(jenkins, run, run.thread, workspace, checkout);
    Object.assign(environment, gitVariables(checkout));
  }
  for (const { type, name, file } of run.record.parameters ?? []) {
    if (type !== 'File' || !file?.name) continue;
    run.say(`Copying file to ${name}`);
    jenkins.files.write(posix.join(workspace, name), file.bytes);
  }
  if (kind.name === 'matrix') return buildMatrix(jenkins, run, environment);
  if (kind.name === 'maven' && !isTrue(config, 'aggregatorStyleBuild')) {
    return run.say('Parsing POMs\nTriggering the root module (simulated: modules have no builds)');
  }

  const steps = new BuildSteps(jenkins, run, { thread: run.thread, workspace, environment, config });
  await steps.runAll();
}

/** Each configuration takes an executor. As in Jenkins, what it prints and archives is not the parent's. */
async function buildMatrix(jenkins: Jenkins, run: Run, inherited: Environment): Promise<void> {
  const { config, fullName } = run.job;
  const axes = childrenOf(config, 'axes');
  if (textOf(config, 'combinationFilter')?.trim()) throw new Unsupported('a combination filter');
  const labelAxes = axes.filter(({ name }) => /Label(Exp)?Axis$/.test(name)).map((axis) => textOf(axis, 'name') ?? '');

  const builds = combinations(axes).map((values) => {
    const pairs = Object.entries(values).sort(([a], [b]) => (a < b ? -1 : 1));
    const configuration = pairs.map((pair) => pair.join('=')).join(',') || 'default';
    const title = `${fullName} » ${Object.values(values).join(',') || 'default'}`;
    const label = labelAxes.map((axis) => `(${values[axis]})`).join('&&');
    const workspace = `${run.record.workspace}/${pairs.flat().join('/') || 'default'}`;
    const environment = { ...inherited, ...values, WORKSPACE: workspace };
    run.say(`Triggering ${title}`);
    return run.thread.fork((thread) =>
      withExecutor(jenkins, thread, { run, label, configuration }, async () => {
        // A configuration is disabled with its parent, and Jenkins drops it when its turn comes.
        if (run.job.disabled) {
          run.say(`${title} appears to be cancelled\n${title} completed with result ABORTED`);
          return 'ABORTED' as const;
        }
        const own = run.detachedCopy();
        await new BuildSteps(jenkins, own, { thread, workspace, environment, config }).runAll();
        own.worsen('SUCCESS');
        run.say(`${title} completed with result ${own.record.result}`);
        return own.record.result;
      }),
    );
  });
  for (const outcome of await Promise.allSettled(builds)) {
    if (outcome.status === 'rejected') throw outcome.reason;
    run.worsen(outcome.value ?? 'SUCCESS');
  }
}

function combinations(axes: XmlElement[]): Environment[] {
  return axes.reduce<Environment[]>(
    (partial, axis) =>
      partial.flatMap((values) =>
        childrenOf(axis, 'values').map(({ text = '' }) => ({ ...values, [textOf(axis, 'name') ?? '']: text })),
      ),
    [{}],
  );
}
