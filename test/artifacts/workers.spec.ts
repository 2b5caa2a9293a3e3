import { ArtifactTransferTask } from '../../src/builds/artifacts/transfer/artifact-transfer.task';
import { EventCenter } from '../../src/events/event-center';
import { Leadership } from '../../src/platform/leadership/leadership';
import { Standby } from '../../src/platform/leadership/standby';
import { onCleanup, temporaryFolder } from '../support/cleanup';
import { runLoop } from '../support/loops';
import { startOwnRedis } from '../support/own-servers';
import { startRelay } from '../support/relay';
import { startScheduler } from '../support/scheduler';
import { serve } from '../support/served';
import { eventually, until } from '../support/until';
import {
  addFlakyController,
  alertOf,
  filesIn,
  jobWithDiscardRule,
  jobWriting,
  listing,
  listingIs,
  QUICK_RETRIES,
  textOf,
  transferIs,
} from './stage';

const SWEEP = 'copying artifacts';
const ENDED = 'a copy of artifacts ended';

async function setup(settings: Record<string, string> = {}) {
  const folder = await temporaryFolder();
  const api = await startScheduler({ JSCHED_ARTIFACT_DIR: folder, ...QUICK_RETRIES, ...settings });
  const one = await addFlakyController(api, 'one');
  await api.saveJob('job', jobWriting('yes | head -c 10000 > a'));
  return { api, folder, one };
}

/** Leaves the transfers to the other instances, until the function that it returns is called. */
async function disableWorker(api) {
  const isEnabled = jest.spyOn(api.app.get(ArtifactTransferTask), 'isEnabled').mockResolvedValue(false);
  await runLoop(api, SWEEP);
  return () => isEnabled.mockRestore();
}

const endedOn = ({ logs }) => logs.filter(({ msg }) => msg === ENDED).map(({ buildId }) => buildId);
const taskKeysIn = async ({ admin }) => (await admin.keys('*:tasks:*')) as string[];

describe('a follower', () => {
  it('transfers artifacts, and the leader discards and alerts at once', async () => {
    const { api, folder, one } = await setup({ JSCHED_ARTIFACT_GIVE_UP_MS: '100' });
    await disableWorker(api);
    await api.saveJob('job', jobWithDiscardRule({ artifactNumToKeep: 1 }));
    const [first, second] = [await api.run('job'), await api.run('job')];
    const heard: string[] = [];
    api.app.get(EventCenter).on('artifacts.transferEnded', ({ status }) => heard.push(status));
    const follower = await startScheduler(api.environment);
    await Promise.all([transferIs(api, first, 'discarded'), transferIs(api, second, 'copied')]);
    await eventually(async () => expect(await filesIn(folder)).toHaveLength(1));

    one.fault = () => 400;
    const refused = await api.run('job');
    await alertOf(api, { kind: 'artifacts.not_copied' });
    expect(follower.app.get(Leadership).leading).toBe(false);
    expect([endedOn(api), endedOn(follower)]).toEqual([[], [second.id, refused.id]]);
    expect(heard.toSorted()).toEqual(['copied', 'discarded', 'failed']);
  });

  it("shares a slow controller's limit with the leader", async () => {
    const { api, one } = await setup({ JSCHED_ARTIFACT_PARALLEL: '2' });
    const [follower] = await Promise.all([startScheduler(api.environment), addFlakyController(api, 'two')]);
    one.fault = () => 'stalls';
    for (let count = 0; count < 4; count++) await api.run('job', { requires: { labels: 'one' } });
    await until(() => one.stalled > 0);
    await transferIs(api, await api.run('job', { requires: { labels: 'two' } }), 'copied');
    for (const instance of [api, follower]) await runLoop(instance, SWEEP);
    expect(one.downloads).toEqual(['a']);
  });

  it.each([
    ['is on standby', {}],
    ['has no store', { JSCHED_ARTIFACT_DIR: '' }],
  ])('that %s takes no transfer, and writes no key for tasks', async (why, settings) => {
    const redis = await startOwnRedis([]);
    const { api } = await setup();
    await disableWorker(api);
    const build = await api.run('job');
    const endStandby = jest.spyOn(Standby.prototype, 'end');
    onCleanup(() => endStandby.mockRestore());
    if (why === 'is on standby') endStandby.mockReturnValue();
    const follower = await startScheduler({ ...api.environment, ...settings, REDIS_URL: redis.url });
    if (why === 'is on standby') follower.app.get(ArtifactTransferTask).wakeWorker({ id: 1, controllerId: 1 });
    await runLoop(follower, SWEEP);
    expect(await redis.admin.call('CLIENT', 'LIST')).not.toContain(':tasks:');
    expect(await taskKeysIn(redis)).toEqual([]);
    expect((await listing(api, build)).copy).toMatchObject({ status: 'pending', files: null });
  });
});

describe('transfers that are owed', () => {
  it('are done after Redis is flushed', async () => {
    const redis = await startOwnRedis([]);
    const { api, one } = await setup({ REDIS_URL: redis.url, JSCHED_ARTIFACT_RETRY_MS: '2000' });
    one.fault = () => 503;
    const builds = [await api.run('job'), await api.run('job')];
    for (const build of builds) await listingIs(api, build, { copy: { retryAt: expect.any(String) } });
    await until(async () => (await taskKeysIn(redis)).some((key) => key.endsWith(':delayed')));
    await redis.admin.flushall();
    one.fault = () => undefined;
    for (const build of builds) await transferIs(api, build, 'copied');
  });

  it("are done, and the fault is reported, if Redis refuses the worker's commands", async () => {
    const redis = await startOwnRedis([]);
    await redis.admin.call('ACL', 'SETUSER', 'default', '-bzpopmin');
    const { api } = await setup({ REDIS_URL: redis.url });
    const reported = await until(() => api.logs.find(({ level }) => level === 'error'));
    expect(reported).toMatchObject({ msg: `${SWEEP} failed`, err: { message: expect.stringContaining('bzpopmin') } });
    await transferIs(api, await api.run('job'), 'copied');
    await api.stop();
    api.logs.length = 0;
  });

  it.each(['refusing', 'frozen'] as const)(
    'are done while Redis is %s, and no instance waits for it to start or stop',
    async (mode) => {
      const { api, one } = await setup();
      await disableWorker(api);
      const relay = await startRelay(api.environment.REDIS_URL);
      relay.set(mode);
      const [build, follower] = await Promise.all([
        api.run('job'),
        serve({ ...api.environment, REDIS_URL: relay.url }),
      ]);
      await transferIs(api, build, 'copied');

      relay.set('open');
      await until(() => follower.logged('Redis is back').length > 0);
      one.fault = () => 'stalls';
      await api.run('job');
      await until(() => one.stalled === 1);
      relay.set(mode);
      const stoppingAt = performance.now();
      await follower.stop();
      expect([follower.child.exitCode, one.stalled]).toEqual([0, 0]);
      expect(performance.now() - stoppingAt).toBeLessThan(5000);
    },
  );
});

describe('a transfer under way', () => {
  it.each(['SIGTERM', 'SIGKILL', 'SIGSTOP'] as const)('is taken over from an instance that gets %s', async (signal) => {
    const { api, folder, one } = await setup();
    const enableWorker = await disableWorker(api);
    const follower = await serve(api.environment);
    onCleanup(() => follower.child.kill('SIGKILL'));
    one.fault = () => 'stalls';
    const build = await api.run('job');
    await listingIs(api, build, { items: [{ state: 'copying' }] });
    one.fault = () => undefined;
    enableWorker();
    follower.child.kill(signal);
    const stoppedAt = performance.now();
    const page = await transferIs(api, build, 'copied');
    expect(performance.now() - stoppedAt).toBeLessThan(15_000);

    // An instance that was only frozen now finds that its lease is gone, and can be stopped as usual.
    follower.child.kill('SIGCONT');
    await until(() => one.stalled === 0);
    void follower.stop();
    await until(() => follower.child.exitCode === 0 || follower.child.signalCode);
    expect(await listing(api, build)).toEqual(page);
    expect([await filesIn(folder), await textOf(api, build, 'a')]).toEqual([[expect.any(String)], 'y\n'.repeat(5000)]);
    expect([endedOn(api), follower.logged(ENDED)]).toEqual([[build.id], []]);
  });
});
