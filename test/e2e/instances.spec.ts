import { AttemptsRepository } from '../../src/builds/lifecycle/attempts.repository';
import { BuildLifecycle } from '../../src/builds/lifecycle/build-lifecycle';
import { BuildsRepository } from '../../src/builds/lifecycle/builds.repository';
import { EventCenter } from '../../src/events/event-center';
import { Database } from '../../src/platform/database/database';
import { NotLeader, Term } from '../../src/platform/leadership/term';
import { bodyOf } from '../support/api';
import { freestyle, parameters } from '../support/job-xml';
import { startScheduler, testEnvironment } from '../support/scheduler';
import { until } from '../support/until';

const isLeader = async ({ url }) => (await (await fetch(`${url}/health/ready`)).json()).leader;

describe('several instances', () => {
  it('migrate together, elect one leader and relay events', async () => {
    const environment = await testEnvironment();
    const both = await Promise.all([startScheduler(environment), startScheduler(environment)]);
    await until(async () => (await Promise.all(both.map(isLeader))).some(Boolean));
    const [leader, follower] = (await isLeader(both[0])) ? both : both.reverse();
    const heard = [];
    follower.app.get(EventCenter).on('build.execute', (event) => heard.push(event));
    await follower.addController('one');
    await follower.saveJob('job', freestyle('true'));
    const { id } = await follower.submit('job');
    expect(await follower.read(`/builds/${id}?wait=30`)).toMatchObject({ status: 'succeeded' });
    expect(heard).toMatchObject([{ buildId: id }]);
    expect([await isLeader(leader), await isLeader(follower)]).toEqual([true, false]);
  });

  it('hand running and waiting builds to the next leader', async () => {
    const old = await startScheduler();
    const jenkins = await old.addController('one');
    await old.saveJob('job', freestyle('echo before; sleep $T', parameters('T')));
    const running = await old.running(await old.submit('job', { parameters: { T: 600 } }));
    await until(async () => (await old.log(running)).includes('\nbefore\n'));
    const waiting = await old.submit('job', { parameters: { T: 0 } });
    const next = await startScheduler(old.environment);
    await old.stop();
    await next.post(`/builds/${running.id}/cancel`).expect(200);
    expect(await next.ended(running)).toMatchObject({ status: 'aborted', attempts: [{ status: 'aborted' }] });
    expect((await next.log(running)).match(/^before$/gm)).toHaveLength(1);
    expect(await next.ended(waiting)).toMatchObject({ status: 'succeeded' });
    expect(jenkins.executions).toHaveLength(2);
  });

  it('place no build whose time ran out while none led', async () => {
    const api = await startScheduler();
    await api.saveJob('job', freestyle('true'), { waitTimeout: 600 });
    await api.addController('one');
    await api.post('/controllers/one/drain').expect(200);
    const { id: buildId } = await api.submit('job');
    const seat = { controllerId: 1, controller: 'one', controllerUrl: '', job: 'job', slots: 1 };
    await api.app.get(Database).transaction(async (tx) => {
      await tx.execute('UPDATE builds SET expiresAt = createdAt');
      await api.app.get(BuildLifecycle).openAttempts(tx, { buildId, ...seat });
    });
    expect(await api.read(`/builds/${buildId}`)).toMatchObject({ status: 'expired', attempts: [] });
  });

  it("don't take back a trigger that the next leader claimed", async () => {
    const api = await startScheduler();
    const jenkins = await api.addController('one');
    await api.saveJob('job', freestyle('true'), { onLoss: 'never' });
    jenkins.faults = { trigger: 'proxy-error' };
    const { id } = await api.reaches(await api.submit('job'), { waiting: { message: expect.stringContaining('502') } });
    const [attempt] = await api.app.get(AttemptsRepository).ofBuild(id);
    const disclaim = (sentAt) =>
      api.app
        .get(Database)
        .transaction((tx) => api.app.get(BuildLifecycle).closeUnsentTrigger(tx, attempt, sentAt, 'unsent'));
    expect([await disclaim(new Date(attempt.sentAt.getTime() - 3000)), await disclaim(attempt.sentAt)]).toEqual([
      false,
      true,
    ]);
  });

  it('answer a request that waits when they stop', async () => {
    const api = await startScheduler();
    await api.saveJob('job', freestyle('true'));
    const { id } = await api.submit('job');
    const isOpen = jest.spyOn(api.app.get(BuildsRepository), 'isUnfinished');
    const answer = api.read(`/builds/${id}?wait=60`);
    await until(() => isOpen.mock.calls.length > 0);
    await api.stop();
    expect(await answer).toMatchObject({ status: 'queued' });
  });

  it('find an execution whose queue item Jenkins has forgotten', async () => {
    const old = await startScheduler();
    const jenkins = await old.addController('one');
    await old.saveJob('job', freestyle('exit 1'), { onLoss: 'never' });
    jenkins.onRequest = () => (jenkins.faults = { silent: jenkins.triggers.length > 0 });
    const build = await old.submit('job');
    await until(() => jenkins.executions[0]?.result);
    await old.stop();
    jenkins.onRequest = undefined;
    jenkins.faults = {};
    await jenkins.restart();
    const next = await startScheduler(old.environment);
    expect(await next.ended(build)).toMatchObject({ status: 'failed', attempts: [{ execution: { number: 1 } }] });
    expect(jenkins.triggers).toHaveLength(1);
  });

  it('refuse the writes of a leader that was replaced', async () => {
    const api = await startScheduler();
    await until(() => isLeader(api));
    const database = api.app.get(Database);
    const [{ epoch }] = await database.rows<{ epoch: number }>('SELECT epoch FROM leader_epoch');
    const write = (at: number) =>
      new Term(at, Infinity, database).transaction((tx) => tx.execute("UPDATE tenants SET description = 'x'"));
    await expect(write(epoch - 1)).rejects.toThrow(NotLeader);
    await expect(write(epoch)).resolves.toBe(1);
  });

  it('make one build of twenty equal requests at once', async () => {
    const a = await startScheduler();
    const b = await startScheduler(a.environment);
    for (const job of ['job', 'other']) await a.saveJob(job, freestyle('true', parameters('A', 'B')));
    const post = (api, body, key = 'order-7') =>
      api.post('/builds', body).set('idempotency-key', key).set('x-request-id', 'same');
    const answers = await Promise.all(
      Array.from({ length: 20 }, (_, n) => post(n % 2 ? a : b, { job: 'job', parameters: { A: 1, B: 2 } })),
    );
    expect(new Set(answers.map((answer) => bodyOf(answer, 202).id)).size).toBe(1);
    expect(answers.filter(({ headers }) => !headers['idempotent-replayed'])).toHaveLength(1);

    await a.post('/jobs/job/disable').expect(200);
    expect(bodyOf(await post(a, { parameters: { B: 2, A: 1 }, job: 'JOB' }), 202).id).toBe(answers[0].body.id);
    for (const body of [{ job: 'job', parameters: { A: 2, B: 2 } }, { job: 'other' }]) {
      expect((await post(b, body).expect(422)).body.code).toBe('idempotency_key_reused');
    }
    expect((await a.read('/builds')).items).toHaveLength(1);
    expect(await a.read('/jobs/job')).toMatchObject({ nextBuildNumber: 2 });
  });

  it('number a burst without gaps, whatever is refused in it', async () => {
    const a = await startScheduler();
    const b = await startScheduler(a.environment);
    await a.saveJob('job', freestyle('true'));
    const answers = await Promise.all(
      Array.from({ length: 120 }, (_, n) =>
        (n % 2 ? a : b).post('/builds', { job: 'job', parameters: n % 3 ? {} : { BAD: 1 } }),
      ),
    );
    const numbers = answers.filter(({ status }) => status === 202).map(({ body }) => body.number);
    expect(numbers.sort((x, y) => x - y)).toEqual(Array.from({ length: 80 }, (_, n) => n + 1));
  });

  it('refuse to start with another secret key', async () => {
    const { environment } = await startScheduler();
    await expect(
      startScheduler({ ...environment, JSCHED_SECRET_KEY: 'another key, and long enough for one' }),
    ).rejects.toThrow('JSCHED_SECRET_KEY');
  });
});
