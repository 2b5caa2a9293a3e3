import { Tenant } from '../../src/gateway/tenants/tenant.entity';
import { Database } from '../../src/platform/database/database';
import { DatabaseUnavailable } from '../../src/platform/database/database-errors';
import { startRedis } from '../../src/platform/embedded/servers';
import { RedisConnection } from '../../src/platform/redis/redis-connection';
import { byHand } from '../support/by-hand';
import { onCleanup, temporaryFolder } from '../support/cleanup';
import { CONCURRENT, freestyle, parameters, typedParameters } from '../support/job-xml';
import { startReceiver } from '../support/receiver';
import { startRelay } from '../support/relay';
import { startScheduler } from '../support/scheduler';
import { connectTo, newDatabase } from '../support/stores';
import { until } from '../support/until';

const orderOn = (jenkins) => jenkins.executions.map(({ number }) => number);

/** Has the relay drop the answer to the first commit of `statement`, and call `then`. */
function dropCommitOf(relay, statement: string, then = () => undefined) {
  const state = { connection: undefined, dropped: false };
  relay.dropsAnswerTo = (sent, connection) => {
    if (sent.includes(statement)) state.connection ??= connection;
    if (state.dropped || connection !== state.connection || !sent.includes('COMMIT')) return false;
    then();
    return (state.dropped = true);
  };
  return state;
}

async function behindRelay() {
  const relay = await startRelay(await newDatabase());
  const api = await startScheduler({ DATABASE_URL: relay.url });
  const jenkins = await api.addController('one');
  await api.saveJob('job', freestyle('true'), { onLoss: 'never' });
  return { relay, api, jenkins };
}

describe('Redis', () => {
  it.each(['refusing', 'frozen'] as const)(
    '%s: builds are accepted, followed and called back, and dispatch resumes in order',
    async (mode) => {
      const [relay, receiver] = await Promise.all([startRelay(process.env.TEST_REDIS_URL), startReceiver()]);
      const api = await startScheduler({
        REDIS_URL: relay.url,
        JSCHED_QUEUE_THRESHOLD: '2',
        JSCHED_RATE_LIMIT: '10000',
      });
      const jenkins = await api.addController('one', { executors: 1 });
      await api.saveJob(
        'job',
        freestyle('sleep $T', CONCURRENT + typedParameters({ String: { T: '<defaultValue>0</defaultValue>' } })),
      );
      const first = await api.running(await api.submit('job', { parameters: { T: 600 }, callbackUrl: receiver.url }));
      const builds = [await api.submit('job'), await api.submit('job'), await api.submit('job')];
      relay.set(mode);
      builds.push(await api.submit('job'), await api.submit('job'));
      await api.post(`/builds/${first.id}/cancel`).expect(200);
      await until(() => receiver.typesOf(first.id).includes('build.aborted'));
      await api.reaches(builds[0], { waiting: { reason: 'dispatch_paused' } });
      relay.set('open');
      await api.ended(builds.at(-1));
      expect(orderOn(jenkins)).toEqual([1, 2, 3, 4, 5, 6]);
    },
  );

  it('is filled again from the database after a flush', async () => {
    const redis = await startRedis(await temporaryFolder());
    onCleanup(redis.stop);
    const api = await startScheduler({ REDIS_URL: redis.url, JSCHED_QUEUE_THRESHOLD: '3' });
    const jenkins = await api.addController('one', { executors: 1, capabilities: { labels: ['docker'] } });
    await api.post('/controllers/one/drain');
    await api.saveJob('job', freestyle('true'), { requires: { labels: 'docker' } });
    const builds = [];
    for (let n = 0; n < 5; n++) builds.push(await api.submit('job'));
    const { client } = api.app.get(RedisConnection);
    const held = async () => {
      const [[lane], [group]] = [await client.keys('*:lane:*:wait'), await client.keys('*:group:label:docker')];
      return Boolean(lane && group) && (await client.lrange(lane, 0, -1)).reverse().join() === 'b1,b2,b3';
    };
    await until(held);
    await client.flushall();
    await until(held);
    await api.post('/controllers/one/resume');
    await api.ended(builds.at(-1));
    expect(orderOn(jenkins)).toEqual([1, 2, 3, 4, 5]);
    await until(async () => (await client.keys('*:lane:*')).length === 0);
  });

  it('need not be there at the start', async () => {
    const relay = await startRelay(process.env.TEST_REDIS_URL);
    relay.set('refusing');
    const api = await startScheduler({ REDIS_URL: relay.url });
    await api.addController('one');
    await api.saveJob('job', freestyle('true'));
    const build = await api.submit('job');
    relay.set('open');
    expect(await api.ended(build)).toMatchObject({ status: 'succeeded' });
  });
});

describe('the database', () => {
  it.each(['refusing', 'frozen'] as const)('%s: answers are 503, and all goes on when it is back', async (mode) => {
    const relay = await startRelay(await newDatabase());
    const api = await startScheduler({ DATABASE_URL: relay.url });
    const jenkins = await api.addController('one');
    await api.saveJob('job', freestyle('sleep $T', parameters('T')));
    const build = await api.running(await api.submit('job', { parameters: { T: 600 } }));
    relay.set(mode);
    const answer = await api.post('/builds', { job: 'job' }).expect(503);
    expect([answer.body.code, answer.headers['retry-after']]).toEqual(['database_away', '1']);
    await until(async () => (await fetch(`${api.url}/health/ready`)).status === 503);
    expect((await fetch(`${api.url}/health/live`)).status).toBe(200);
    const database = api.app.get(Database);
    const statements = [database.rows('SELECT 1'), database.manager.find(Tenant)];
    expect(await Promise.allSettled(statements)).toEqual(
      statements.map(() => ({ status: 'rejected', reason: expect.any(DatabaseUnavailable) })),
    );
    await byHand(jenkins, '/job/job/1/stop');
    relay.set('open');
    expect(await api.ended(build)).toMatchObject({ status: 'aborted' });
    expect(await api.run('job', { parameters: { T: 0 } })).toMatchObject({ number: 2, status: 'succeeded' });
  });

  it.each(['INSERT INTO builds', 'INSERT INTO attempts', 'SET sentAt', "status = 'succeeded'"])(
    'doubles nothing when the commit of "%s" gets no answer',
    async (statement) => {
      const { relay, api, jenkins } = await behindRelay();
      const receiver = await startReceiver();
      const commit = dropCommitOf(relay, statement);
      const build = await api.run('job', { callbackUrl: receiver.url });
      expect([commit.dropped, build.status, jenkins.triggers.length]).toEqual([true, 'succeeded', 1]);
      expect((await api.read('/builds')).items).toHaveLength(1);
      await until(() => receiver.typesOf(build.id).includes('build.succeeded'));
    },
  );

  it('goes on when one connection falls silent and stays open', async () => {
    const { relay, api, jenkins } = await behindRelay();
    relay.hangsUp = false;
    const commit = dropCommitOf(relay, 'INSERT INTO attempts');
    await api.submit('job');
    await until(() => commit.dropped);
    expect(await api.run('job')).toMatchObject({ number: 2, status: 'succeeded' });
    expect(orderOn(jenkins)).toEqual([1, 2]);
  });

  it('runs a never build whose trigger was claimed and not sent, after an outage that outlasts the lease', async () => {
    const { relay, api, jenkins } = await behindRelay();
    const commit = dropCommitOf(relay, 'SET sentAt', () => void setImmediate(() => relay.set('frozen')));
    const build = await api.submit('job');
    await until(() => commit.dropped && api.logs.some(({ msg }) => msg === 'no longer leading'));
    relay.set('open');
    expect(await api.ended(build)).toMatchObject({ status: 'succeeded' });
    expect(jenkins.triggers).toHaveLength(1);
  });

  it('connects again when a failover leaves its connections on a read-only server', async () => {
    const { relay, api } = await behindRelay();
    let old;
    relay.rewrite = (sent, connection) =>
      sent.includes('@@read_only') && connection === (old ??= connection)
        ? Buffer.from(sent.toString('latin1').replace('@@read_only', '1'.padEnd(11)), 'latin1')
        : sent;
    await until(() => old?.destroyed && api.logs.some(({ msg }) => msg === 'the database is back'));
    expect(api.logs).toContainEqual(expect.objectContaining({ cause: 'the database is read-only' }));
    expect(await api.run('job')).toMatchObject({ status: 'succeeded' });
  });

  it('has a leader after its clock went back', async () => {
    const environment = await startScheduler().then((api) => api.stop().then(() => api.environment));
    const connection = await connectTo(environment.DATABASE_URL);
    await connection.query('UPDATE leader_lease SET expiresAt = UTC_TIMESTAMP(3) + INTERVAL 5 MINUTE');
    const api = await startScheduler(environment);
    await api.addController('one');
    await api.saveJob('job', freestyle('true'));
    expect(await api.run('job')).toMatchObject({ status: 'succeeded' });
  });
});
