import { ContractController, FORM } from '../../../test/contract/contract-controller';
import { freestyle, parameters, pipeline } from '../../../test/support/job-xml';
import { consoleScript } from '../../jenkins/client/groovy-files';
import type { SimulatorOptions } from './';

let jenkins: ContractController;
afterEach(() => jenkins.close());

function loadHook(parts = ['questions', 'steps']) {
  const input = { installationId: 'abc', sources: Object.fromEntries(parts.map((part) => [part, ''])) };
  const script = consoleScript(['load-hook'], input);
  return jenkins.send('POST', '/scriptText', FORM, new URLSearchParams({ script }).toString());
}

async function simulate(options?: SimulatorOptions, parts?: string[]) {
  jenkins = await ContractController.simulate(options);
  await loadHook(parts);
}

const post = (route: string, input: object) =>
  jenkins.send('POST', `/jsched-${route}/`, { 'Content-Type': 'application/json' }, JSON.stringify(input));
const call = async (route: string, input: object = {}) => JSON.parse((await post(route, input)).text);

const ofCopy = (job: string) =>
  `<description>[Managed by Jenkins Scheduler abc, job 1, version 1. Its name: ${job}]</description>${parameters('JSCHED_ATTEMPT')}`;

/** Starts a job as the scheduler would, and lets it go as far as it can. */
async function start(job: string, script: string, { kind = pipeline, marker = `jsched-abc-${job}` } = {}) {
  await jenkins.trigger(await jenkins.create(job, kind(script, ofCopy(job))), { JSCHED_ATTEMPT: marker });
  await jenkins.pass(100);
  const name = { job, number: 1, marker };
  const listed = async () => (await call('questions', { runs: [name] })).runs.find((run) => run.job === job);
  async function reply(given: object, id?: string) {
    const answer = await call('reply', { ...name, id: id ?? (await listed()).questions[0].id, reply: given });
    await jenkins.pass(100);
    return answer;
  }
  return { name, listed, reply, path: `/job/${job}/1` };
}

const started = () => jenkins.simulator.executions.map(({ job }) => job);

test('the routes and the steps exist only with their parts, and the steps only for our runs', async () => {
  await simulate({ failingHookParts: { questions: 'broken' } }, ['questions']);
  expect((await post('questions', {})).status).toBe(404);
  const without = await start('without', "build 'child'");
  await loadHook();
  const foreign = await start('foreign', "build 'child'", { marker: 'jsched-other-1' });
  for (const { path } of [without, foreign])
    expect(await jenkins.log(path)).toContain('does not understand the step build');
});

test('a build step passes its arguments on, and takes each state once', async () => {
  await simulate();
  const run = await start(
    'parent',
    `def child = build job: 'child', propagate: false, quietPeriod: 3,
       parameters: [string(name: 'A', value: 'a'), booleanParam(name: 'B', value: true)]
     echo "seen \${child.number} \${child.result}"`,
  );
  const values = [
    { name: 'A', type: 'string', value: 'a' },
    { name: 'B', type: 'boolean', value: true },
  ];
  const args = { job: 'child', parameters: values, wait: true, waitForStart: false, quietPeriod: 3 };
  expect(await run.listed()).toMatchObject({ waits: 'outside', questions: [{ step: 'build', args, told: null }] });

  expect(await run.reply({ state: 'queued' }, 'no such question')).toEqual({ taken: false });
  for (const log of ['Scheduling', 'Again']) expect(await run.reply({ state: 'queued', log })).toEqual({ taken: true });
  expect((await run.listed()).questions).toMatchObject([{ told: 'queued' }]);
  await run.reply({ state: 'ended', value: { job: 'child', number: 7, result: 'FAILURE' } });

  expect(await run.listed()).toMatchObject({ state: 'ended', questions: [] });
  expect((await jenkins.log(run.path)).match(/^(Scheduling|Again|seen .*)$/gm)).toEqual([
    'Scheduling',
    'seen 7 FAILURE',
  ]);
});

const UNSTABLE = { job: 'child', number: 1, result: 'UNSTABLE' };

test.each([
  ["build 'child'", { state: 'ended', value: UNSTABLE }, 'UNSTABLE'],
  ["build 'child'", { state: 'failed', fail: 'No item named child found' }, 'FAILURE'],
  ["build job: 'child', wait: false", { state: 'queued' }, 'SUCCESS'],
  ["build job: 'child', waitForStart: true", { state: 'ended', value: UNSTABLE }, 'SUCCESS'],
  ["lock(resource: 'a', skipIfLocked: true) { error 'ran' }", { state: 'skipped' }, 'SUCCESS'],
  ['milestone 1', { state: 'passed' }, 'SUCCESS'],
  ['milestone 2\nmilestone 1', { state: 'passed' }, 'FAILURE'],
])('%s, told %j, ends as %s', async (script, reply, result) => {
  await simulate();
  const run = await start('job', script);
  await run.reply(reply);
  expect(await jenkins.finished(run.path)).toBe(result);
});

test('a build step that is stopped waits for the scheduler to end its child, or to abandon it', async () => {
  await simulate();
  const run = await start('job', "build 'child'");
  await jenkins.send('POST', `${run.path}/stop`);
  await run.reply({ state: 'started' });
  expect((await run.listed()).questions).toMatchObject([{ told: 'started', stopped: true }]);
  await run.reply({ state: 'abandoned' });
  expect(await jenkins.finished(run.path)).toBe('ABORTED');
});

test('a lock stays listed while its body runs, across a crash too', async () => {
  await simulate({ resumeMs: 1000 });
  const run = await start('job', `lock('a') { echo "seen \${env.HELD}"; sleep 60 }\nsleep 60`);
  await run.reply({ state: 'waiting:1' });
  await run.reply({ state: 'granted', value: { env: { HELD: 'a' } } });
  const before = await run.listed();
  expect(before).toMatchObject({ waits: null, questions: [{ args: { resource: 'a' }, told: 'granted' }] });

  await jenkins.simulator.crash();
  await jenkins.simulator.boot();
  expect((await post('questions', {})).status).toBe(404);
  await loadHook();
  expect(await run.listed()).toMatchObject({ state: 'loading', questions: [] });
  await jenkins.pass(1000);
  expect(await run.listed()).toEqual(before);

  await jenkins.pass(60_000);
  expect(await run.listed()).toMatchObject({ state: 'running', questions: [] });
  expect(jenkins.simulator.holds.map(({ from, to }) => to! - from)).toEqual([60_000]);
  expect((await jenkins.log(run.path)).match(/^seen .*/gm)).toEqual(['seen a']);
});

test("a failure ends a lock's body, and a timeout withdraws a question", async () => {
  await simulate();
  const holder = await start('holder', "lock('a') { sleep 600 }");
  await holder.reply({ state: 'granted' });
  await holder.reply({ state: 'freed', fail: 'Freed by hand' });
  expect(await jenkins.json(holder.path, 'result')).toMatchObject({ result: 'FAILURE' });

  const waiter = await start('waiter', "try { timeout(1) { lock('a') { } } } catch (e) { input 'Go?' }");
  await jenkins.pass(60_000);
  expect(await waiter.listed()).toMatchObject({ waits: 'outside', questions: [] });
});

test('milestones count on, and a run that is superseded at one is not built', async () => {
  await simulate({}, ['questions', 'steps', 'supersede']);
  const run = await start('job', 'milestone 4\nmilestone()');
  await run.reply({ state: 'passed' });
  expect((await run.listed()).questions).toMatchObject([{ args: { ordinal: 5 } }]);
  expect(await call('script-begun', run.name)).toEqual({ begun: true });
  const order = { ...run.name, id: 'a', milestone: true, by: { job: 'job', number: 2 } };
  expect(await call('supersede', order)).toEqual({ taken: true });
  expect(await jenkins.finished(run.path)).toBe('NOT_BUILT');
  expect(await jenkins.log(run.path)).toContain('Superseded by job#2');
});

test('a poll is held until something changes, such as the last working branch ending', async () => {
  await simulate();
  const run = await start('job', "node { parallel a: { build 'child' }, b: { input 'Go?' }, c: { sleep 5 } }");
  expect((await run.listed()).waits).toBe(null);
  async function poll(passMs: number) {
    const { digest } = await call('questions');
    const arrived = new Promise((resolve) => (jenkins.simulator.onRequest = resolve));
    const held = call('questions', { after: digest, waitMs: 20_000 });
    await arrived;
    await jenkins.pass(passMs);
    const answer = await held;
    return [answer.digest === digest, answer.runs[0].waits];
  }
  expect(await poll(5000)).toEqual([false, 'inside']);
  expect(await poll(20_000)).toEqual([true, 'inside']);
});

test('runs that only wait for us on every executor get one more, for one piece of our work at a time', async () => {
  await simulate({ executors: 1 });
  await start('parent', "parallel a: { node { build 'child' } }, b: { node { } }");
  expect(await jenkins.log('/job/parent/1')).toMatch(/Running on Jenkins.*Running on Jenkins/s);
  await start('foreign', 'sleep 5', { kind: freestyle, marker: 'jsched-other-1' });
  await start('first', 'sleep 5', { kind: freestyle });
  await start('second', 'sleep 5', { kind: freestyle });
  expect(started()).toEqual(['parent', 'first']);
  const node = await jenkins.json('/computer/(built-in)', 'numExecutors,executors[idle]');
  expect(node).toMatchObject({ numExecutors: 1, executors: [{ idle: false }, { idle: false }] });
  await jenkins.pass(60_000);
  expect(started()).toEqual(['parent', 'first', 'second']);
});

test('a run that waits for a person gets no executor added', async () => {
  await simulate({ executors: 1 });
  await start('gate', "node { input 'Go?' }");
  await start('next', 'true', { kind: freestyle });
  expect(started()).toEqual(['gate']);
});
