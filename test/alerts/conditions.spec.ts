import { freestyle } from '../support/job-xml';
import { startReceiver } from '../support/receiver';
import { startScheduler } from '../support/scheduler';
import { until } from '../support/until';
import { startInbox } from './inboxes';

async function watched(settings: Record<string, string> = {}) {
  const inbox = await startInbox();
  return { inbox, api: await startScheduler({ JSCHED_DOWN_AFTER_MS: '2000', ...inbox.settings, ...settings }) };
}

describe('administrators are told of', () => {
  it('a controller that is down, its builds, the one that is lost, and its return', async () => {
    const { api, inbox } = await watched();
    const jenkins = await api.addController('one', { executors: 2 });
    await api.saveJob('test', freestyle('sleep 600'));
    await api.saveJob('deploy', freestyle('sleep 600'), { onLoss: 'never', lossTimeout: 2 });
    const test = await api.running(await api.submit('test'));
    const deploy = await api.running(await api.submit('deploy'));
    await jenkins.crash();

    const down = await inbox.gets('alert', 'controller.down');
    expect(down).toMatchObject({ title: 'Controller "one" is down', action: expect.stringContaining('Restart') });
    expect(down.detail).toMatch(
      new RegExp(`It had 2 builds. Queued again.*: build ${test.id}. Not run again.*: build ${deploy.id}.$`),
    );
    expect((await inbox.gets('alert', 'build.lost')).title).toBe(`Build ${deploy.id} ("deploy" #1) is lost`);
    expect((await api.read('/alerts?state=open')).items).toMatchObject([{ id: down.alertId, allClear: null }]);

    await jenkins.boot();
    expect(await inbox.gets('all-clear', 'controller.down')).toMatchObject({
      alertId: down.alertId,
      title: 'Controller "one" is back',
    });
    expect(inbox.heard()).toEqual(['alert controller.down', 'alert build.lost', 'all-clear controller.down']);
  });

  it('suspended reruns once, and not of each silent controller', async () => {
    const { api, inbox } = await watched();
    const fleet = await Promise.all(['a', 'b', 'c'].map((name) => api.addController(name)));
    await api.saveJob('job', freestyle('sleep 600'));
    await api.running(await api.submit('job'));
    for (const jenkins of fleet) jenkins.faults = { silent: true };
    expect(await inbox.gets('alert', 'fleet.braked')).toMatchObject({
      title: '3 of 3 controllers fell silent together',
      detail: expect.stringContaining('1 build there'),
    });
    for (const jenkins of fleet) jenkins.faults = {};
    await inbox.gets('all-clear', 'fleet.braked');
    expect(inbox.heard()).toEqual(['alert fleet.braked', 'all-clear fleet.braked']);
  });

  it("a controller that is backed off as it can't start builds", async () => {
    const { api, inbox } = await watched();
    const jenkins = await api.addController('one', { executors: 3 });
    for (const job of ['a', 'b', 'c']) {
      await api.saveJob(job, freestyle('true'));
      await api.run(job);
    }
    jenkins.faults = { trigger: 'refuse' };
    for (const job of ['a', 'b', 'c']) await api.reaches(await api.submit(job), { waiting: { reason: 'kept_out' } });
    expect((await inbox.gets('alert', 'controller.kept_out')).detail).toContain("as it can't start builds");
    jenkins.faults = {};
    await api.post('/controllers/one/resume').expect(200);
    expect((await inbox.gets('all-clear', 'controller.kept_out')).title).toBe('Controller "one" is no longer kept out');
  });

  it('a job that nothing fits, and not of one that only waits', async () => {
    const { api, inbox } = await watched({ JSCHED_ALERT_NO_FIT_AFTER_MS: '0' });
    await api.addController('plain');
    await api.post('/controllers/plain/drain').expect(200);
    for (const job of ['waits', 'trains']) await api.saveJob(job, freestyle('true'));
    await api.submit('waits');
    await api.submit('trains', { requires: { labels: 'gpu' } });
    expect(await inbox.gets('alert', 'build.no_fit')).toMatchObject({
      title: 'No controller fits job "trains"',
      detail: expect.stringContaining('no controller has the label gpu'),
    });
    await api.addController('big', { capabilities: { labels: ['gpu'] } });
    await inbox.gets('all-clear', 'build.no_fit');
    expect(inbox.heard()).toEqual(['alert build.no_fit', 'all-clear build.no_fit']);
  });

  it('a job that nothing fits only once, though the scheduler restarts', async () => {
    const { api, inbox } = await watched({ JSCHED_ALERT_NO_FIT_AFTER_MS: '0' });
    await api.addController('plain');
    for (const job of ['first', 'second']) await api.saveJob(job, freestyle('true'), { requires: { labels: 'gpu' } });
    await api.submit('first');
    await inbox.gets('alert', 'build.no_fit');
    await api.stop();

    const next = await startScheduler(api.environment);
    await until(() => next.logs.some(({ msg }) => msg === 'leading'));
    await next.submit('second');
    await until(() => inbox.heard().length >= 2);
    expect(inbox.heard()).toEqual(['alert build.no_fit', 'alert build.no_fit']);
  });

  it('a backlog, hot and spilled, until it has gone down', async () => {
    const { api, inbox } = await watched({
      JSCHED_QUEUE_THRESHOLD: '2',
      JSCHED_ALERT_BACKLOG_BUILDS: '5',
      JSCHED_ALERT_BACKLOG_AFTER_MS: '0',
    });
    await api.saveJob('job', freestyle('true'));
    const builds = await Promise.all(Array.from({ length: 5 }, () => api.submit('job')));
    expect((await inbox.gets('alert', 'queue.backlog')).title).toBe('The backlog has grown to 5 builds');
    for (const { id } of builds.slice(2)) await api.post(`/builds/${id}/cancel`);
    await inbox.gets('all-clear', 'queue.backlog');
  });

  it('a webhook and a callback URL that fail, without their paths', async () => {
    const { api, inbox } = await watched({ JSCHED_ALERT_WEBHOOK_AFTER_MS: '0' });
    const receiver = await startReceiver();
    receiver.answer = (response) => response.writeHead(500).end();
    await api.put('/webhooks/deploys', { url: `${receiver.url}/hunter2` }).expect(200);
    await api.saveJob('job', freestyle('true'));
    const { id } = await api.submit('job', { callbackUrl: `${receiver.url}/?key=hunter2` });
    await api.post(`/builds/${id}/cancel`);
    await until(() => inbox.heard().length === 2);
    receiver.answer = (response) => response.end();
    await until(() => inbox.heard().length === 4);

    const { items } = await api.read('/alerts');
    expect(items.map(({ title }) => title).sort()).toEqual([
      `The callback receiver at ${new URL(receiver.url).host} is failing`,
      'Webhook "deploys" of tenant "default" is failing',
    ]);
    const cleared = { detail: expect.stringContaining('HTTP 500'), allClear: expect.stringContaining('works again') };
    expect(items).toMatchObject([cleared, cleared]);
    expect(JSON.stringify(items)).not.toContain('hunter2');
  });
});
