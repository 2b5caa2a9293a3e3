import { appendFileSync, cpSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { ContractController, XML } from '../../../test/contract/contract-controller';
import { freestyle, parameters, pipeline } from '../../../test/support/job-xml';
import { SimulatedJenkins, type SimulatorOptions } from './';

const opened: ContractController[] = [];
const directories: string[] = [];

async function simulate(options?: SimulatorOptions) {
  const jenkins = await ContractController.simulate(options);
  opened.push(jenkins);
  return jenkins;
}

function temporaryDirectory() {
  directories.push(mkdtempSync(join(tmpdir(), 'simulator-')));
  return directories.at(-1)!;
}

afterEach(async () => {
  for (const jenkins of opened.splice(0)) await jenkins.close();
  for (const directory of directories.splice(0)) rmSync(directory, { recursive: true });
});

const SLEEPER = freestyle('sleep $T', parameters('T'));
const session = async (jenkins: ContractController) =>
  (await jenkins.send('GET', '/api/json')).headers['x-jenkins-session'];

test('it says that it is simulated', async () => {
  const { headers, text } = await (await simulate()).send('GET', '/api/json');
  expect(headers['x-jenkins-simulated']).toBe('true');
  expect(JSON.parse(text).description).toContain('simulated');
});

test('one process plays hundreds of controllers, in real time', async () => {
  const results: Promise<unknown>[] = [];
  const fleet: SimulatedJenkins[] = [];
  for (let count = 0; count < 200; count++) {
    let settle;
    results.push(new Promise((resolve) => (settle = resolve)));
    fleet.push(await SimulatedJenkins.start({ speed: 1000, onExecution: ({ result }) => result && settle(result) }));
  }
  try {
    for (const { url, token } of fleet) {
      const post = (path: string, body = '') =>
        fetch(url + path, {
          method: 'POST',
          body,
          headers: { ...XML, Authorization: `Basic ${btoa(`admin:${token}`)}` },
        });
      await post('/createItem?name=a', freestyle('sleep 10'));
      await post('/job/a/build?delay=0sec');
    }
    expect(new Set(await Promise.all(results))).toEqual(new Set(['SUCCESS']));
  } finally {
    await Promise.all(fleet.map((each) => each.close()));
  }
});

describe('stopping and starting', () => {
  test('a crash refuses connections, and the next boot loads under a new session', async () => {
    const jenkins = await simulate();
    const before = await session(jenkins);
    await jenkins.simulator.crash();
    await expect(jenkins.send('GET', '/api/json')).rejects.toMatchObject({ code: 'ECONNREFUSED' });

    await jenkins.simulator.boot({ loadingMs: 5000 });
    expect((await jenkins.send('GET', '/api/json')).status).toBe(503);
    await jenkins.pass(5000);
    expect(await session(jenkins)).toMatch(/^[\da-f]{8}$/);
    expect(await session(jenkins)).not.toBe(before);
  });

  test.each([
    ['crash', null, 'crash'],
    ['shutDown', 'ABORTED', 'shutdown'],
  ])('the activity record shows what %s did to an execution', async (stop, result, endedBy) => {
    const onExecution = jest.fn();
    const jenkins = await simulate({ onExecution });
    await jenkins.trigger(await jenkins.create('a', SLEEPER), { T: '60' });
    await jenkins.logged('/job/a/1', '+ sleep');
    await jenkins.simulator[stop]();

    expect(onExecution.mock.calls).toMatchObject([[{ finishedAt: null }], [{ result, endedBy }]]);
    expect(jenkins.simulator.executions).toMatchObject([{ job: 'a', number: 1, parameters: { T: '60' }, endedBy }]);
  });

  test('an item that was saved and then ran runs again after a crash', async () => {
    const jenkins = await simulate();
    await jenkins.trigger(await jenkins.create('a', SLEEPER), { T: '0' });
    jenkins.simulator.saveQueue();
    await jenkins.finished('/job/a/1');
    await jenkins.simulator.crash();
    await jenkins.simulator.boot();
    await jenkins.finished('/job/a/2');
    expect(jenkins.simulator.executions.map(({ queueId }) => queueId)).toEqual([1, 1]);
  });

  test('a restored backup gives a build number out again', async () => {
    const jenkins = await simulate();
    const { simulator } = jenkins;
    const job = await jenkins.create('a', SLEEPER);
    const backup = simulator.backup();
    await jenkins.trigger(job, { T: '1' });
    await jenkins.finished(`${job}/1`);
    expect(() => simulator.restore(backup)).toThrow('Stop');

    await simulator.crash();
    simulator.restore(backup);
    await simulator.boot();
    await jenkins.trigger(job, { T: '2' });
    await jenkins.finished(`${job}/1`);
    expect(await jenkins.log(`${job}/1`)).not.toContain('sleep 1');
    expect(simulator.executions.map(({ number }) => number)).toEqual([1, 1]);
  });

  test('a resumed Pipeline repeats nothing, and still waits for its input', async () => {
    const jenkins = await simulate();
    const script = `node { sh 'echo first >> f'; parallel a: { sleep 1 }, b: { input id: 'Go', message: 'Go?' }
      sh 'echo second >> f; cat f' }`;
    await jenkins.trigger(await jenkins.create('p', pipeline(script)));
    await jenkins.logged('/job/p/1', 'Go?');
    for (const stop of ['crash', 'shutDown']) {
      await jenkins.simulator[stop]();
      await jenkins.simulator.boot();
      await jenkins.pass(2000);
    }
    await jenkins.send('POST', '/job/p/1/input/Go/proceedEmpty');

    expect(await jenkins.finished('/job/p/1')).toBe('SUCCESS');
    const log = await jenkins.log('/job/p/1');
    expect(log).toContain('+ cat f\nfirst\nsecond\n');
    expect(log.match(/Start of Pipeline|Go\?|echo first/g)).toHaveLength(3);
    expect(jenkins.simulator.executions).toMatchObject([{ result: 'SUCCESS', endedBy: 'script' }]);
  });

  test('a home that was left without warning keeps what Jenkins keeps', async () => {
    const [home, copy] = [temporaryDirectory(), temporaryDirectory()];
    const first = await simulate({ home });
    const job = await first.create('a', SLEEPER);
    await first.trigger(await first.create('p', pipeline("sleep 60; echo 'resumed'")));
    for (const T of ['0', '60', '1']) await first.trigger(job, { T });
    await first.logged(`${job}/2`, '+ sleep');
    // The files as kill -9 would leave them, in the middle of a write.
    cpSync(home, copy, { recursive: true });
    appendFileSync(join(copy, 'disk.jsonl'), '["put","torn');

    const second = await simulate({ home: copy });
    const tree = 'nextBuildNumber,inQueue,builds[number]';
    expect(await second.json(job, tree)).toMatchObject({ nextBuildNumber: 3, inQueue: false, builds: [{ number: 1 }] });
    expect(await second.finished('/job/p/1')).toBe('SUCCESS');
    const lines = (file: string) =>
      readFileSync(join(copy, file), 'utf8')
        .trim()
        .split('\n')
        .map((l) => JSON.parse(l));
    const ends = lines('executions.jsonl').filter(({ finishedAt }) => finishedAt);
    expect(ends.map((each) => `${each.job} ${each.number} ${each.endedBy}`)).toEqual([
      'a 1 script',
      'a 2 crash',
      'p 1 script',
    ]);
    expect(lines('triggers.jsonl').map(({ status }) => status)).toEqual([201, 201, 201, 201]);
  });
});

describe('faults', () => {
  test.each([
    ['drop-answer', 'ECONNRESET', 1],
    [{ lateMs: 30_000 }, 'ECONNRESET', 1],
    ['proxy-error', 502, 0],
    ['refuse', 500, 0],
  ] as const)('a trigger that meets %j gives %s and %i executions', async (trigger, outcome, count) => {
    const jenkins = await simulate();
    const job = await jenkins.create('a', SLEEPER);
    jenkins.simulator.faults = { trigger };
    const answer = await jenkins.trigger(job, { T: '0', cause: 'why' }).catch((error) => ({ status: error.code }));
    await jenkins.pass(40_000);

    expect(answer.status).toBe(outcome);
    expect(jenkins.simulator.executions).toHaveLength(count);
    expect(jenkins.simulator.triggers).toMatchObject([{ job: 'a', parameters: { T: '0' }, cause: 'why' }]);
  });

  test('a late trigger is nowhere to be seen until it lands', async () => {
    const jenkins = await simulate();
    const job = await jenkins.create('a', SLEEPER);
    jenkins.simulator.faults.trigger = { lateMs: 30_000 };
    await expect(jenkins.trigger(job, { T: '0' })).rejects.toThrow('socket hang up');
    await jenkins.pass(29_000);
    expect(await jenkins.json(job, 'inQueue,nextBuildNumber')).toMatchObject({ inQueue: false, nextBuildNumber: 1 });
  });

  test('a silent controller goes on building, and its crash resets the waiting request', async () => {
    const jenkins = await simulate();
    const { simulator } = jenkins;
    await jenkins.trigger(await jenkins.create('a', SLEEPER), { T: '5' });
    simulator.faults.silent = true;
    const received = new Promise((resolve) => (simulator.onRequest = resolve));
    const answer = jenkins.send('GET', '/api/json?tree=mode').catch(({ code }) => code);
    expect(await received).toMatchObject({ method: 'GET', path: '/api/json', url: '/api/json?tree=mode' });
    await jenkins.pass(6000);
    await simulator.crash();

    expect(await answer).toBe('ECONNRESET');
    expect(simulator.executions[0].result).toBe('SUCCESS');
    expect(simulator.requestCount).toBe(3);
  });

  test('a slow controller answers with the state after its delay', async () => {
    const jenkins = await simulate();
    await jenkins.trigger(await jenkins.create('a', SLEEPER), { T: '5' });
    jenkins.simulator.faults.delayMs = 6000;
    const received = new Promise((resolve) => (jenkins.simulator.onRequest = resolve));
    const answer = jenkins.json('/job/a/1', 'result');
    await received;
    await jenkins.pass(6000);
    expect((await answer).result).toBe('SUCCESS');
  });

  test('a forced status comes with a page that is not from Jenkins', async () => {
    const jenkins = await simulate();
    jenkins.simulator.faults.status = 504;
    const { status, headers } = await jenkins.send('GET', '/api/json');
    expect([status, headers['content-type'], headers['x-jenkins']]).toEqual([
      504,
      expect.stringMatching(/html/),
      undefined,
    ]);
  });
});
