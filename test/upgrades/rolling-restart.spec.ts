import { once } from 'node:events';
import { Agent, get } from 'node:http';
import { connect } from 'node:net';
import { BuildLifecycle } from '../../src/builds/lifecycle/build-lifecycle';
import { BuildsRepository } from '../../src/builds/lifecycle/builds.repository';
import { Api } from '../support/api';
import { onCleanup } from '../support/cleanup';
import { CONCURRENT, freestyle } from '../support/job-xml';
import { ADMIN_TOKEN, startScheduler, testEnvironment } from '../support/scheduler';
import { serve } from '../support/served';
import { until } from '../support/until';
import { startBalancer } from './balancer';

const CALLERS = 8;
const authorization = `Bearer ${ADMIN_TOKEN}`;

/** Callers that each submit a build and see it through, half by a long poll and half by following its log. */
function startLoad(url: string) {
  const load = { going: true, failures: [] as string[], ended: [], logs: [] as string[] };
  const call = async (path: string, body?: object) => {
    const headers = { authorization, ...(body && { 'content-type': 'application/json' }) };
    const answer = await fetch(`${url}/api/v1${path}`, {
      method: body ? 'POST' : 'GET',
      headers,
      body: JSON.stringify(body),
    });
    const text = await answer.text();
    if (!answer.ok) throw new Error(`${path}: ${answer.status} ${text}`);
    return { text, headers: answer.headers };
  };
  const seeThrough = async (follows: boolean) => {
    let build = JSON.parse((await call('/builds', { job: 'deploy' })).text);
    for (let log = '', start = '0', more = follows; more;) {
      await call(`/builds/${build.id}?wait=1`);
      const { text, headers } = await call(`/builds/${build.id}/log?start=${start}`);
      [log, start, more] = [log + text, headers.get('x-text-size'), headers.get('x-more-data') === 'true'];
      if (!more) load.logs.push(log);
    }
    while (!build.finishedAt) build = JSON.parse((await call(`/builds/${build.id}?wait=60`)).text);
    load.ended.push(build);
  };
  const callers = Array.from({ length: CALLERS }, async (_, index) => {
    while (load.going && load.failures.length === 0)
      await seeThrough(index % 2 === 0).catch((error) => load.failures.push(`${error.message} ${error.cause ?? ''}`));
  });
  const finish = () => {
    load.going = false;
    return Promise.all(callers);
  };
  return Object.assign(load, { finish });
}

it('a rolling restart behind a balancer that never retries fails no request, and runs each never build once', async () => {
  const environment = await testEnvironment({ JSCHED_SHUTDOWN_DELAY_MS: '1500' });
  const instances = await Promise.all([serve(environment), serve(environment)]);
  const balancer = await startBalancer(instances.map(({ url }) => url));
  await until(() => balancer.ready.size === 2);
  const api = new Api(balancer.url, ADMIN_TOKEN);
  const fleet = [await api.addController('a', { executors: 3 }), await api.addController('b', { executors: 3 })];
  await api.saveJob('deploy', freestyle('echo begin; sleep 0.3; echo end', CONCURRENT), { onLoss: 'never' });
  await api.saveJob('waits', freestyle('true'), { requires: { labels: 'none' } });
  const { id } = await api.submit('waits');
  const longPolls = instances.map((instance) => instance.read(`/builds/${id}?wait=60`));

  const load = startLoad(balancer.url);
  const progress = async () => {
    const before = load.ended.length;
    await until(() => load.ended.length >= before + CALLERS || load.failures.length > 0);
  };
  // The leader goes first, so the other is the leader at its turn.
  await progress();
  for (const instance of instances.toSorted((a, b) => b.logged('leading').length - a.logged('leading').length)) {
    expect(await instance.stop()).toMatchObject({ code: 0, stdout: expect.not.stringContaining('"level":"error"') });
    expect(instance.logged('no longer leading')).toContainEqual(expect.objectContaining({ cause: 'shutting down' }));
    await serve({ ...environment, PORT: new URL(instance.url).port });
    await until(() => balancer.ready.size === 2);
    await progress();
  }
  await load.finish();

  expect(load.failures).toEqual([]);
  expect(await Promise.all(longPolls)).toMatchObject([{ status: 'queued' }, { status: 'queued' }]);
  expect(load.ended.filter(({ status }) => status !== 'succeeded')).toEqual([]);
  const run = fleet.flatMap(({ executions }) =>
    executions.map(({ number, parameters }) => Number(parameters.BUILD_NUMBER ?? number)),
  );
  expect(run.sort((a, b) => a - b)).toEqual(load.ended.map((_, index) => index + 1));
  expect(new Set(load.logs.map((log) => log.match(/^(begin|end)$/gm).join()))).toEqual(new Set(['begin,end']));
});

describe('an instance that is leaving', () => {
  it('is not ready, goes on serving, and has every caller connect anew, one in a long poll too', async () => {
    const api = await startScheduler({ JSCHED_SHUTDOWN_DELAY_MS: '0', JSCHED_SHUTDOWN_GRACE_MS: '3600000' });
    await api.saveJob('job', freestyle('true'));
    const { id } = await api.submit('job');
    const agent = new Agent({ keepAlive: true });
    onCleanup(() => agent.destroy());
    const ask = async (path: string) => {
      const [answer] = await once(get(api.url + path, { agent, headers: { authorization } }), 'response');
      return [answer.resume().statusCode, answer.headers.connection];
    };
    expect(await ask('/health/ready')).toEqual([200, 'keep-alive']);
    const isUnfinished = jest.spyOn(api.app.get(BuildsRepository), 'isUnfinished');
    const polling = ask(`/api/v1/builds/${id}?wait=60`);
    await until(() => isUnfinished.mock.calls.length > 0);
    const unused = connect(Number(new URL(api.url).port), '127.0.0.1').resume();
    const closed = once(unused, 'close');

    await api.leave();
    expect(await Promise.all(['/health/ready', '/health/live', '/api/v1/builds'].map(ask))).toEqual([
      [503, 'close'],
      [200, 'close'],
      [200, 'close'],
    ]);
    await Promise.all([api.stop(), closed]);
    expect(await polling).toEqual([200, 'close']);
  });

  it('gives back a never build whose trigger it claimed too late to send', async () => {
    const old = await startScheduler({ JSCHED_SHUTDOWN_DELAY_MS: '0' });
    const jenkins = await old.addController('one');
    await old.saveJob('job', freestyle('true'), { onLoss: 'never' });
    const lifecycle = old.app.get(BuildLifecycle);
    const claimTrigger = lifecycle.claimTrigger.bind(lifecycle);
    const slowClaim = jest.spyOn(lifecycle, 'claimTrigger').mockImplementation(async (...given) => {
      const claimed = await claimTrigger(...given);
      await until(() => old.logs.some(({ msg }) => msg === 'no longer leading'));
      return claimed;
    });
    const build = await old.submit('job');
    await until(() => slowClaim.mock.calls.length > 0);
    await old.leave();
    await old.stop();
    const next = await startScheduler(old.environment);
    expect([(await next.ended(build)).status, jenkins.triggers.length]).toEqual(['succeeded', 1]);
  });
});
