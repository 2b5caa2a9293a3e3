import type { SimulatedJenkins } from '../../src/devtools/simulator';
import { Cli } from '../cli/jsched';
import { codesOf, findingsOf } from '../doctor/helpers';
import { dumpOf, standbyIs, startOnClone } from '../restore/helpers';
import { accessTo, type Api, bodyOf, startJenkins } from '../support/api';
import { freestyle } from '../support/job-xml';
import { startScheduler } from '../support/scheduler';
import { until } from '../support/until';
import { has, pollEvery, scriptIn } from './helpers';

/** Notes the loads, unloads and triggers that reach the controller. The first `failing` loads get a proxy's error. */
function watch(jenkins: SimulatedJenkins, failing = 0) {
  const seen: string[] = [];
  jenkins.onRequest = (request) => {
    const what = request.path.endsWith('/buildWithParameters') ? 'trigger' : scriptIn(request);
    if (/trigger|hook/.test(what ?? '')) seen.push(what);
    jenkins.faults = what === 'load-hook' && failing-- > 0 ? { status: 502 } : {};
  };
  return () => seen.splice(0);
}

const timersAre = (api: Api, expected: object, name = 'one') =>
  api.controllerIs(name, {
    features: expect.arrayContaining([expect.objectContaining({ name: 'timers', ...expected })]),
  });

async function setup({ failing = 0, registration = {}, settings = {}, deny = [] } = {}) {
  const [api, jenkins] = await Promise.all([startScheduler(settings), startJenkins({ deny })]);
  const seen = watch(jenkins, failing);
  await api.saveJob('app', freestyle('true'));
  bodyOf(await api.put('/controllers/one', { ...accessTo(jenkins), ...registration }));
  return { api, jenkins, seen };
}

describe('the scheduler loads the hook', () => {
  it('once into each Jenkins process, before that gets work', async () => {
    const { api, jenkins, seen } = await setup();
    for (let count = 0; count < 2; count++) await api.run('app');
    expect(seen()).toEqual(['load-hook', 'trigger', 'trigger']);
    const { features } = await api.read('/controllers/one');
    expect(features.filter(({ state }) => state !== 'present')).toMatchObject([
      { name: 'enrolment', state: 'optional' },
    ]);
    expect(await codesOf('hook', api.environment)).toEqual(['ok']);

    await jenkins.crash();
    await api.controllerIs('one', { problem: expect.any(String) });
    const [build, seenAfterCrash] = [await api.submit('app'), watch(jenkins, 2)];
    await jenkins.boot();
    await api.ended(build);
    expect(seenAfterCrash()).toEqual(['load-hook', 'load-hook', 'load-hook', 'trigger']);

    // This restart is seen by no poll before the build is placed.
    await api.stop();
    await jenkins.restart();
    pollEvery(3_600_000);
    await (await startScheduler(api.environment)).submit('app');
    await until(() => jenkins.triggers.length === 4);
    expect(seenAfterCrash().at(0)).toBe('load-hook');
  });

  it.each([
    ['controllers register one', 'for it'],
    ['fleet save', 'for the fleet'],
  ])('unless "%s" forbids it, which unloads it', async (command, whom) => {
    const { api, jenkins, seen } = await setup();
    const cli = await Cli.of(api);
    await timersAre(api, { state: 'present' });
    await cli.text(`${command} --load-hook no`);
    await timersAre(api, { state: 'missing', problem: has(whom), cure: has('--load-hook yes') });
    expect(seen()).toEqual(['load-hook', 'unload-hook']);
    expect(await cli.text('controllers get one')).toContain('The feature timers is missing');
    expect(await findingsOf('hook', api.environment)).toMatchObject([
      { level: 'warning', message: expect.stringMatching(`^one: .*timers.* ${whom}`), cure: has('--load-hook yes') },
    ]);

    bodyOf(await api.put('/controllers/one', accessTo(jenkins)));
    bodyOf(await api.put('/fleet', {}));
    await api.run('app');
    expect(seen()).toEqual(['trigger']);
    await cli.text(`${command} --load-hook yes`);
    await timersAre(api, { state: 'present' });
    await api.delete('/controllers/one').expect(204);
    expect(seen()).toEqual(['load-hook', 'unload-hook']);
  });

  it('and unloads it when the controller is pointed at another Jenkins, but not at another address of the same', async () => {
    const { api, jenkins, seen } = await setup();
    await api.run('app');
    bodyOf(
      await api.put('/controllers/one', { ...accessTo(jenkins), url: jenkins.url.replace('127.0.0.1', 'localhost') }),
    );
    await api.run('app');
    expect(seen()).not.toContain('unload-hook');
    const next = await startJenkins();
    const seenByNext = watch(next);
    bodyOf(await api.put('/controllers/one', accessTo(next)));
    await api.run('app');
    expect([seen(), [...new Set(seenByNext())]]).toEqual([['unload-hook'], ['load-hook', 'trigger']]);
  });

  it('never where it was forbidden from the start, or is not approved', async () => {
    const { api, jenkins, seen } = await setup({ registration: { loadHook: false } });
    const enrolment = await api.as('default', 'enrolment');
    await enrolment.put('/controllers/one', { ...accessTo(jenkins), loadHook: true }).expect(403);
    bodyOf(await api.put('/fleet', { requireApproval: true }));
    const stranger = await startJenkins();
    const seenByStranger = watch(stranger);
    bodyOf(await enrolment.put('/controllers/stranger', accessTo(stranger)));
    await api.run('app');
    await api.delete('/controllers/one').expect(204);
    expect([seen(), seenByStranger()]).toEqual([['trigger'], []]);
    bodyOf(await api.post('/controllers/stranger/approve'));
    await timersAre(api, { state: 'present' }, 'stranger');
  });

  it('and names what keeps a feature away, while builds run, until that is mended', async () => {
    const { api, jenkins } = await setup({ settings: { JSCHED_SURVEY_MS: '1000' }, deny: ['Overall/Administer'] });
    expect(await api.run('app')).toMatchObject({ status: 'succeeded' });
    await timersAre(api, { state: 'missing', cure: has('Grant the user Overall/Administer') });
    jenkins.configure({ deny: [], failingHookParts: { timers: 'unable to resolve class X' } });
    const { features } = await timersAre(api, { state: 'missing', problem: has('unable to resolve class X') });
    expect(features.filter(({ state }) => state === 'missing')).toHaveLength(1);
    jenkins.configure({ failingHookParts: {} });
    await timersAre(api, { state: 'present', problem: null, cure: null });
  });

  it('but takes the word of an installed one where it may not', async () => {
    const api = await startScheduler();
    const hook = { url: api.url, token: (await api.as('default', 'enrolment')).token, name: 'one' };
    await startJenkins({ hook, deny: ['Overall/Administer'], failingHookParts: { leftovers: 'no' } });
    const { features } = await timersAre(api, { state: 'present' });
    expect(features.filter(({ state }) => state !== 'present')).toMatchObject([
      { name: 'leftovers', state: 'missing' },
    ]);
  });

  it('but on standby neither loads nor unloads it', async () => {
    const { api, seen } = await setup();
    await timersAre(api, { state: 'present' });
    const clone = await startOnClone(api, await dumpOf(api.environment.DATABASE_URL));
    await standbyIs(clone, 'copy');
    await clone.delete('/controllers/one').expect(204);
    expect(seen()).toEqual(['load-hook']);
  });
});
