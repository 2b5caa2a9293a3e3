import { bodyOf } from '../support/api';
import { CONCURRENT, freestyle, parameters, pipeline, shell } from '../support/job-xml';
import { startReceiver } from '../support/receiver';
import { startScheduler } from '../support/scheduler';
import { until } from '../support/until';

describe('a build', () => {
  it('runs, keeps its log and calls back', async () => {
    const [api, receiver] = await Promise.all([startScheduler(), startReceiver()]);
    const jenkins = await api.addController('one');
    await api.saveJob('hello', freestyle('echo "hello $WHO"', parameters('WHO')));

    const answer = await api.post('/builds', { job: 'hello', parameters: { WHO: '世界' }, callbackUrl: receiver.url });
    const accepted = bodyOf(answer, 202);
    expect(accepted).toMatchObject({ job: 'hello', number: 1, status: 'queued', tenant: 'default', priority: 5 });
    expect(answer.headers.location).toBe(`/api/v1/builds/${accepted.id}`);

    const build = await api.ended(accepted);
    expect(build).toMatchObject({
      status: 'succeeded',
      waiting: null,
      attempts: [{ controller: 'one', status: 'succeeded' }],
    });
    expect(build.createdAt <= build.startedAt && build.startedAt <= build.finishedAt).toBe(true);
    await until(() => receiver.messages.length === 2);
    expect(receiver.messages.map(({ body }) => [body.type, body.sequence])).toEqual([
      ['build.started', 1],
      ['build.succeeded', 2],
    ]);
    expect(receiver.messages[1].body.data).toEqual(build);
    expect(jenkins.triggers).toHaveLength(1);

    await jenkins.close();
    await api.delete('/controllers/one').expect(204);
    expect(await api.log(build)).toMatch(/^hello 世界\nFinished: SUCCESS\n$/m);
  });

  it.each([
    ['failed', freestyle('exit 1')],
    ['unstable', pipeline("unstable 'flaky'")],
    ['failed', pipeline("error 'no'")],
    ['aborted', pipeline("currentBuild.result = 'NOT_BUILT'")],
    [
      'succeeded',
      `<maven2-moduleset><prebuilders>${shell('echo hi')}</prebuilders><goals>verify</goals></maven2-moduleset>`,
    ],
  ])('ends as %s when Jenkins says so (%#)', async (status, xml) => {
    const api = await startScheduler();
    await api.addController('one');
    await api.saveJob('job', xml);
    expect(await api.run('job')).toMatchObject({ status, attempts: [{ status }] });
  });

  it("shows scripts the fleet's number on a controller whose hook can't number runs, unless the job says no", async () => {
    const api = await startScheduler();
    const failingHookParts = { history: 'it is missing' };
    for (const name of ['a', 'b'])
      await api.addController(name, { failingHookParts, capabilities: { labels: [name] } });
    const xml = freestyle('echo "is $BUILD_NUMBER $BUILD_ID $BUILD_TAG $BUILD_DISPLAY_NAME $BUILD_URL"');
    await api.saveJob('team/app', xml);
    await api.run('team/app', { requires: { labels: 'a' } });
    const second = await api.run('team/app', { requires: { labels: 'b' } });
    expect(second.attempts[0].execution.number).toBe(1);
    expect(await api.log(second)).toContain(`\nis 2 2 jenkins-team-app-2 #2 ${api.url}/builds/${second.id}/\n`);

    await api.saveJob('team/app', xml, { fleetBuildNumber: false });
    expect(await api.log(await api.run('team/app', { requires: { labels: 'b' } }))).toContain('\nis 2 2 ');
  });

  it('is cancelled while it waits, starts or runs', async () => {
    const api = await startScheduler();
    const jenkins = await api.addController('one', { executors: 1 });
    await api.saveJob('slow', freestyle('sleep 600', CONCURRENT));
    const cancel = async ({ id }) => bodyOf(await api.post(`/builds/${id}/cancel`));
    const running = await api.running(await api.submit('slow'));
    const waiting = await api.submit('slow');

    expect(await cancel(waiting)).toMatchObject({ status: 'aborted', attempts: [] });
    expect(await cancel(running)).toMatchObject({ cancelRequested: true });
    expect(await api.ended(running)).toMatchObject({ status: 'aborted', reason: 'cancelled by JSCHED_ADMIN_TOKEN' });
    expect(await cancel(running)).toMatchObject({ status: 'aborted' });

    // Jenkins is slow from the trigger on, so the cancel arrives while that is on its way.
    let triggered = false;
    jenkins.onRequest = ({ path }) => {
      const trigger = path.endsWith('/buildWithParameters');
      jenkins.faults = { delayMs: trigger ? 1000 : 0 };
      triggered ||= trigger;
    };
    const starting = await api.submit('slow');
    await until(() => triggered);
    await cancel(starting);
    expect(await api.ended(starting)).toMatchObject({ status: 'aborted' });
    expect(jenkins.executions.map(({ result }) => result)).toEqual(['ABORTED', 'ABORTED']);
  });

  it("can't be cancelled once it has a result", async () => {
    const api = await startScheduler();
    await api.addController('one');
    await api.saveJob('job', freestyle('true'));
    const { id } = await api.run('job');
    expect((await api.post(`/builds/${id}/cancel`).expect(409)).body).toMatchObject({ code: 'already_ended' });
  });

  it('is stopped even if its Pipeline catches the stop', async () => {
    const api = await startScheduler({ JSCHED_STOP_GRACE_MS: '300' });
    await api.addController('one');
    await api.saveJob('stubborn', pipeline("while (true) { try { sleep 600 } catch (e) { echo 'caught' } }"));
    const build = await api.running(await api.submit('stubborn'));
    await api.post(`/builds/${build.id}/cancel`).expect(200);
    expect(await api.ended(build)).toMatchObject({ status: 'aborted' });
    expect(await api.log(build)).toContain('caught');
  });

  it('lets its log be followed while it runs', async () => {
    const api = await startScheduler();
    await api.addController('one');
    await api.saveJob('slow', freestyle('echo first; sleep 600'));
    const build = await api.submit('slow');
    const head = await until(async () => {
      const answer = await api.get(`/builds/${build.id}/log`);
      return answer.text.includes('\nfirst\n') && answer;
    });
    expect(head.headers['x-more-data']).toBe('true');
    await api.post(`/builds/${build.id}/cancel`);
    await api.ended(build);
    const rest = await api.get(`/builds/${build.id}/log?start=${head.headers['x-text-size']}`);
    expect(rest.headers['x-more-data']).toBe('false');
    expect(head.text + rest.text).toBe(await api.log(build));
    expect(rest.text).toContain('Finished: ABORTED');
  });

  it('keeps the head and the tail of a log that is over the limit', async () => {
    const api = await startScheduler({ JSCHED_LOG_LIMIT_BYTES: String(1024 * 1024) });
    await api.addController('one');
    await api.saveJob('loud', freestyle('seq 1 500000'));
    const log = await api.log(await api.run('loud'));
    expect(log).toMatch(/\n1\n2\n3\n[^]*bytes of the log are left out here[^]*\n500000\nFinished: SUCCESS\n$/);
    expect(log.length).toBeLessThan(2 * 1024 * 1024);
  });

  it('is listed by job, status, controller, requester and metadata, a page at a time', async () => {
    const api = await startScheduler();
    await api.addController('one');
    await api.saveJob('good', freestyle('true'));
    await api.saveJob('bad', freestyle('false'));
    const first = await api.run('good', {
      requestedBy: '李雷',
      metadata: { order: { id: 7 }, tags: ['a', "b' OR 1=1"] },
    });
    const second = await api.run('bad');
    const third = await api.submit('good', { requires: { labels: 'nowhere' } });
    const idsOf = async (query: object) => bodyOf(await api.get('/builds').query(query)).items.map(({ id }) => id);

    expect(await idsOf({ job: 'GOOD' })).toEqual([third.id, first.id]);
    expect(await idsOf({ job: 'good', number: 2 })).toEqual([third.id]);
    expect(await idsOf({ status: 'failed,queued' })).toEqual([third.id, second.id]);
    expect(await idsOf({ controller: 'one' })).toEqual([second.id, first.id]);
    expect(await idsOf({ requestedBy: '李雷' })).toEqual([first.id]);
    expect(await idsOf({ metadata: ['order.id=7', "tags=b' OR 1=1"] })).toEqual([first.id]);
    expect(await idsOf({ metadata: 'order.id=8' })).toEqual([]);
    expect(await idsOf({ since: third.createdAt })).toEqual([third.id]);
    const { nextCursor } = await api.read('/builds?limit=2');
    expect(await api.read(`/builds?limit=2&cursor=${nextCursor}`)).toMatchObject({
      items: [{ id: first.id }],
      nextCursor: null,
    });
  });
});
