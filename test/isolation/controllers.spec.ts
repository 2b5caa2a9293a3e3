import { jsonValueLimit, MAX_JSON_VALUES } from '../../src/jenkins/client/response-limits';
import { KB } from '../../src/platform/util/sizes';
import { has } from '../doctor/helpers';
import { accessTo, bodyOf, startJenkins } from '../support/api';
import { onCleanup } from '../support/cleanup';
import { startInterceptingProxy } from '../support/intercepting-proxy';
import { AT_ONCE, FOR_LONG, sleeper } from '../support/job-xml';
import { startScheduler } from '../support/scheduler';
import { ids } from '../support/scheduling-scenario';
import { eventually } from '../support/until';

const LONG = 'a'.repeat(70 * KB);

/** A controller named "odd", whose JSON answers `edit` changes in place from when it is called. */
async function stage() {
  const [api, jenkins] = await Promise.all([startScheduler({ JSCHED_GIVE_UP_AFTER_MS: '500' }), startJenkins()]);
  const edits = [];
  const url = await startInterceptingProxy(
    jenkins.url,
    async () => undefined,
    (path, body) => edits.forEach(([pattern, change]) => pattern.test(path) && change(body)),
  );
  bodyOf(await api.put('/controllers/odd', { ...accessTo(jenkins), url }));
  await api.controllerIs('odd', { state: 'up' });
  await api.saveJob('app', sleeper());
  return { api, edit: (pattern: RegExp, change) => edits.push([pattern, change]) };
}

it.each([
  ['numExecutors is no whole number', /^\/computer\//, ({ computer }) => (computer[0].numExecutors = 'many')],
  [
    'the limit of 200,000 JSON values',
    /^\/queue\/api/,
    (queue) => (queue.items = ids(1, 150_000).map((id) => ({ id }))),
  ],
])('a controller is taken out of use when its answer says that %s', async (words, pattern, change) => {
  const { api, edit } = await stage();
  await api.running(await api.submit('app', FOR_LONG));
  edit(pattern, change);
  await eventually(async () =>
    expect(await api.read('/controllers/odd')).toMatchObject({ state: 'suspect', problem: has(words) }),
  );
});

it("cuts a controller's long reason for being offline", async () => {
  const { api, edit } = await stage();
  await api.running(await api.submit('app', FOR_LONG));
  edit(/^\/computer\//, ({ computer }) => Object.assign(computer[0], { offline: true, offlineCauseReason: LONG }));
  const { paused } = await api.controllerIs('odd', { state: 'up', paused: has('offline: aaa') });
  expect(paused.length).toBeLessThan(1100);
});

it('records the result of a build whose repository and branch are too long to record', async () => {
  const { api, edit } = await stage();
  const SHA1 = '1'.repeat(40);
  const checkout = { remoteUrls: [LONG], lastBuiltRevision: { SHA1, branch: [{ SHA1, name: LONG }] } };
  edit(/^\/job\/app\/\d+\/api/, ({ actions }) => actions?.push(checkout));
  expect(await api.run('app', AT_ONCE)).toMatchObject({ status: 'succeeded', attempts: [{ commit: SHA1 }] });
});

it("ends a build whose execution can't be taken in, and frees its slot", async () => {
  const { api, edit } = await stage();
  onCleanup(async () => {
    await api.stop();
    api.logs.length = 0;
  });
  edit(/^\/job\/app\/1\/api/, (run) => (run.result = 'SPLENDID'));
  expect(await api.run('app', AT_ONCE)).toMatchObject({
    status: 'error',
    reason: has('a result that Jenkins does not'),
  });
  for (const build of [await api.submit('app', FOR_LONG), await api.submit('app', FOR_LONG)]) await api.running(build);
});

it('counts no comma within a text of an answer, wherever its pieces end', () => {
  const read = (value: unknown) => {
    const [bytes, check] = [Buffer.from(JSON.stringify(value)), jsonValueLimit()];
    for (let at = 0; at < bytes.length; at += 1001) check(bytes.subarray(at, at + 1001));
  };
  expect(() => read(['",\\'.repeat(2 * MAX_JSON_VALUES), ...ids(1, MAX_JSON_VALUES - 1)])).not.toThrow();
  expect(() => read(['\\', ...ids(1, MAX_JSON_VALUES)])).toThrow('JSON values');
});
