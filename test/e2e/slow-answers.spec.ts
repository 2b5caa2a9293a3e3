import { byHand } from '../support/by-hand';
import { onCleanup } from '../support/cleanup';
import { freestyle, parameters, pipeline } from '../support/job-xml';
import { addProxiedController } from '../support/proxy';
import { startScheduler } from '../support/scheduler';
import { until } from '../support/until';

const isLog = (url: string) => url.includes('progressiveText');

describe('a log that is slow to read', () => {
  it("holds up neither its controller's return nor a cancel", async () => {
    const api = await startScheduler({ JSCHED_DOWN_AFTER_MS: '2000' });
    const one = await addProxiedController(api, 'one');
    one.trickles = isLog;
    await api.saveJob('job', freestyle('sleep 600'), { onLoss: 'never' });
    const build = await api.running(await api.submit('job'));
    await until(() => one.trickling === 1);
    one.jenkins.faults = { status: 502 };
    await api.controllerIs('one', { state: 'down' });
    one.jenkins.faults = {};
    await api.controllerIs('one', { state: 'up' });
    await until(() => one.trickling === 1);
    await api.post(`/builds/${build.id}/cancel`).expect(200);
    await until(() => one.jenkins.executions[0].result === 'ABORTED');
  });

  it('loses no result that was read before the controller fell silent', async () => {
    const api = await startScheduler({ JSCHED_DOWN_AFTER_MS: '2000' });
    const one = await addProxiedController(api, 'one');
    one.trickles = isLog;
    await api.saveJob('job', freestyle('true'));
    const build = await api.submit('job');
    await api.reaches(build, { attempts: [{ execution: { number: 1 } }] });
    await until(() => one.trickling === 1);
    const two = await api.addController('two');
    one.jenkins.faults = { silent: true };
    expect(await api.ended(build)).toMatchObject({ status: 'succeeded', attempts: [{ controller: 'one' }] });
    expect(two.triggers).toEqual([]);
  });
});

it('runs builds while downloads take all the connections that they may', async () => {
  const api = await startScheduler();
  const one = await addProxiedController(api, 'one');
  await api.saveJob('job', pipeline("node { writeFile(file: 'big', text: 'x'); archiveArtifacts 'big' }"));
  const { id } = await api.run('job');
  one.trickles = (url) => url.includes('/artifact/');
  const downloads = new AbortController();
  onCleanup(() => downloads.abort());
  const options = { headers: { authorization: `Bearer ${api.token}` }, signal: downloads.signal };
  await Promise.all(Array.from({ length: 32 }, () => fetch(`${api.url}/api/v1/builds/${id}/artifacts/big`, options)));
  expect(await api.run('job')).toMatchObject({ status: 'succeeded', attempts: [{}] });
  expect(one.trickling).toBe(32);
});

describe("an execution that can't be read, on a controller that is up", () => {
  async function unreadable(lossTimeout: number) {
    const api = await startScheduler();
    const jenkins = await api.addController('one');
    jenkins.onRequest = ({ path }) => void (jenkins.faults = path === '/job/job/1/api/json' ? { status: 500 } : {});
    await api.saveJob('job', freestyle('sleep 1'), { onLoss: 'never', lossTimeout });
    return { api, build: await api.submit('job') };
  }

  it('is lost after lossTimeout', async () => {
    const { api, build } = await unreadable(1);
    expect(await api.ended(build)).toMatchObject({ status: 'lost', reason: expect.stringContaining('HTTP 500') });
  });

  it('says so, and can be settled', async () => {
    const { api, build } = await unreadable(600);
    await api.reaches(build, { waiting: { message: expect.stringContaining("can't be read") } });
    const { body } = await api.post(`/builds/${build.id}/settle`, { as: 'succeeded' }).expect(200);
    expect(body.status).toBe('succeeded');
  });
});

it('searches a long history without asking for its parameters', async () => {
  const api = await startScheduler({ JSCHED_TRIGGER_GRACE_MS: '1000' });
  const jenkins = await api.addController('one');
  await api.saveJob('job', freestyle('true', parameters('A')));
  const searches = [];
  jenkins.onRequest = ({ url }) => {
    const [, fields, depth] = /allBuilds(.*)\{0,(\d+)\}/.exec(decodeURIComponent(url)) ?? [];
    if (fields) searches.push({ depth: Number(depth), parameters: fields.includes('parameters') });
  };
  jenkins.faults = { trigger: 'proxy-error' };
  await api.reaches(await api.submit('job'), { status: 'queued', attempts: [{ status: 'lost' }] });
  expect(searches.filter(({ depth }) => depth > 25)).toEqual([{ depth: 1000, parameters: false }]);
});

it('says when a controller refuses to stop a build', async () => {
  const api = await startScheduler();
  await api.addController('one', { deny: ['Job/Cancel'] });
  await api.saveJob('job', freestyle('sleep 600'));
  const build = await api.running(await api.submit('job'));
  await api.post(`/builds/${build.id}/cancel`).expect(200);
  const { waiting } = await api.reaches(build, { status: 'running', waiting: { reason: 'stop_refused' } });
  expect(waiting.message).toContain('Job/Cancel');
});

describe('a trigger that hangs after Jenkins queued it', () => {
  it('is queued again if we took its item back, though the request fails after that', async () => {
    const api = await startScheduler({ JSCHED_KEEP_OUT_MS: '200' });
    const proxy = await addProxiedController(api, 'one');
    const seen = { cancel: false, failure: false };
    proxy.before = async (url) => {
      if (url.includes('buildWithParameters') && !seen.cancel) await byHand(proxy.jenkins, '/quietDown');
      if (url.startsWith('/queue/item/') && seen.cancel) await until(() => seen.failure);
    };
    proxy.after = async (url) => {
      seen.cancel ||= url.includes('cancelItem');
      return url.includes('buildWithParameters') && !seen.failure && until(() => seen.cancel && 'drop');
    };
    await api.saveJob('job', freestyle('true'), { onLoss: 'never' });
    const build = await api.submit('job');
    await api.reaches(build, { attempts: [{ reason: expect.stringContaining('may still arrive') }] });
    seen.failure = true;
    await api.reaches(build, { status: 'queued' });
    await byHand(proxy.jenkins, '/cancelQuietDown');
    expect(await api.ended(build)).toMatchObject({ attempts: [{ status: 'refused' }, { status: 'succeeded' }] });
  });
});
