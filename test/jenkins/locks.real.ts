import { holding, inside, letGo, lockIs } from '../locks/helpers';
import { dumpOf, QUICK, restore } from '../restore/helpers';
import { accessTo, bodyOf } from '../support/api';
import { byHand } from '../support/by-hand';
import { concurrentJob, parameters, requiredResources } from '../support/job-xml';
import { startScheduler } from '../support/scheduler';
import { RealJenkins, slowly } from './real-jenkins';

it('keeps locks and turns through kill -9 of a controller, inside a lock and while waiting', async () => {
  const [api, victim, steady] = await Promise.all([
    startScheduler(),
    RealJenkins.start({ executors: 4 }),
    RealJenkins.start({ executors: 4 }),
  ]);
  for (const [name, jenkins] of Object.entries({ victim, steady }))
    bodyOf(await api.put(`/controllers/${name}`, { ...accessTo(jenkins), capabilities: { labels: [name] } }));
  await api.saveJob(
    'resumes',
    holding("resource: params.P, variable: 'R'").replace("'Inside'", () => '\'Inside\'; echo "still $R"'),
    { onLoss: 'never', warmUp: 0 },
  );
  await api.saveJob('reruns', holding('params.P'), { onLoss: 'rerun', warmUp: 0 });
  const is = (build: { id: number }, expected: object) =>
    slowly(async () => expect(await api.read(`/builds/${build.id}`)).toMatchObject(expected) ?? true);
  async function start(job: string, P: string, labels: string, state: 'holds' | 'waits') {
    const build = await api.submit(job, { parameters: { P }, requires: { labels } });
    await (state === 'holds' ? inside(api, build, slowly) : is(build, { waiting: { reason: 'awaiting_lock' } }));
    return build;
  }

  const resumedHolder = await start('resumes', 'a', 'victim', 'holds');
  const lostHolder = await start('reruns', 'b', 'victim', 'holds');
  const steadyHolder = await start('reruns', 'c', 'steady', 'holds');
  const resumedWaiter = await start('resumes', 'c', 'victim', 'waits');
  const lostWaiter = await start('reruns', 'c', 'victim', 'waits');
  const [forA, forB, forC] = [
    await start('reruns', 'a', 'steady', 'waits'),
    await start('reruns', 'b', 'steady', 'waits'),
    await start('reruns', 'c', 'steady', 'waits'),
  ];

  await victim.kill();
  await letGo(api, steadyHolder, slowly);
  await inside(api, forC, slowly);
  for (const build of [forA, forB]) await is(build, { waiting: { reason: 'lock_stuck' } });
  for (const build of [lostHolder, lostWaiter]) {
    await is(build, { attempts: [{ status: 'lost' }] });
    await api.cancel(build);
  }

  await victim.boot();
  await inside(api, forB, slowly);
  await lockIs(
    api,
    'a',
    { holder: { buildId: resumedHolder.id, fateUnknown: false }, waiting: [{ buildId: forA.id }] },
    slowly,
  );
  await lockIs(api, 'c', { holder: { buildId: forC.id }, waiting: [{ buildId: resumedWaiter.id }] }, slowly);
  for (const build of [resumedHolder, forA, forB, forC, resumedWaiter]) {
    await letGo(api, build, slowly);
    await is(build, { status: 'succeeded' });
  }
  expect(await api.log(resumedHolder)).toMatch(
    /Resuming build[^]*\nstill a\n[^]*Lock released on resource \[Resource: a\]/,
  );
  expect(await api.log(resumedWaiter)).toMatch(/Resuming build[^]*Lock acquired on \[Resource: c\][^]*\nstill c\n/);
  await slowly(async () => (await api.read('/locks')).items.length === 0);
});

it('keeps a lock through an orderly restart, and those of builds that a restore has forgotten', async () => {
  const [old, jenkins] = await Promise.all([startScheduler(QUICK), RealJenkins.start({ executors: 4 })]);
  bodyOf(await old.put('/controllers/one', accessTo(jenkins)));
  const plain = concurrentJob('echo holds; sleep $T', requiredResources({ resourceNames: '$P' }, parameters('P', 'T')));
  await old.saveJob('plain', plain, { warmUp: 0 });
  await old.saveJob('flow', holding('params.P'), { warmUp: 0 });
  await old.saveJob('resumes', holding(), { onLoss: 'never', warmUp: 0 });
  const resumed = await old.submit('resumes');
  await inside(old, resumed, slowly);
  const { since } = (await lockIs(old, 'db', {})).holder;
  await jenkins.kill('SIGTERM');
  await lockIs(old, 'db', { holder: { since, fateUnknown: true } }, slowly);
  await jenkins.boot();
  await lockIs(old, 'db', { holder: { since, fateUnknown: false } }, slowly);
  await letGo(old, resumed, slowly);
  await slowly(async () => (await old.read(`/builds/${resumed.id}`)).status === 'succeeded');

  const dump = await dumpOf(old.environment.DATABASE_URL);
  await inside(old, await old.submit('flow', { parameters: { P: 'a' } }), slowly);
  const holder = await old.submit('plain', { parameters: { P: 'b', T: 600 } });
  await slowly(async () => (await old.log(holder)).includes('\nholds'));

  const api = await restore(old, dump);
  const take = (P: string) => api.submit('plain', { parameters: { P, T: 0 } });
  const succeeds = ({ id }: { id: number }) =>
    slowly(async () => (await api.read(`/builds/${id}`)).status === 'succeeded');
  const [forA, forB, forC] = [await take('a'), await take('b'), await take('c')];
  await succeeds(forC);
  expect((await api.why(forA)).waiting.message).toContain('the lock "a" is reserved by "flow" #1 on "one"');
  expect((await api.why(forB)).waiting.message).toContain('the lock "b" is reserved by "plain" #1 on "one"');
  expect(await jenkins.json('/job/flow/1', 'building')).toMatchObject({ building: true });
  for (const job of ['flow', 'plain']) await byHand(jenkins, `/job/${job}/1/stop`);
  for (const build of [forA, forB]) await succeeds(build);
});
