import { randomUUID } from 'node:crypto';
import { OLDEST_VERSION } from '../../src/devtools/simulator';
import { findingsOf, has } from '../doctor/helpers';
import {
  expectBuildsBehindOwn404Page,
  expectCrashIsNoFailure,
  expectJobsAsLoaded,
  expectPlainLogFollowed,
  expectScriptedDiscarderLearned,
  expectToldApart,
} from '../stories/versions';
import { accessTo, Api, bodyOf, startJenkins } from '../support/api';
import { freestyle } from '../support/job-xml';
import { startScheduler } from '../support/scheduler';

const byName = (url: string) => url.replace('127.0.0.1', 'localhost');

describe('an older Jenkins', () => {
  it('builds, but not a job that it would drop a step of, and keeps no password in plain text', async () => {
    await expectJobsAsLoaded(await startScheduler(), await startJenkins({ version: OLDEST_VERSION }));
  });

  it("shows the discarder that a script's `properties` step sets", async () => {
    await expectScriptedDiscarderLearned(await startScheduler(), await startJenkins({ version: OLDEST_VERSION }));
  });

  it('has no build end as failed that its crash left so', async () => {
    const api = await startScheduler();
    const jenkins = await startJenkins({ version: OLDEST_VERSION });
    bodyOf(await api.put('/controllers/one', accessTo(jenkins)));
    await expectCrashIsNoFailure(api, jenkins, () => jenkins.crash().then(() => jenkins.boot()));
  });

  it('has its log followed without reading it again', async () => {
    await expectPlainLogFollowed(await startScheduler(), await startJenkins({ version: OLDEST_VERSION }));
  });

  it('is refused by name if it is too old, and gets no builds if it turns out to be', async () => {
    const [api, jenkins] = [await startScheduler(), await startJenkins({ version: '2.401.3' })];
    const words = has('Jenkins 2.401.3, and the oldest that is supported is 2.414');
    const refused = await api.put('/controllers/one', accessTo(jenkins)).expect(422);
    expect(refused.body).toMatchObject({ code: 'unsupported_version', detail: words });

    await jenkins.crash();
    await api.put('/controllers/one', accessTo(jenkins)).expect(200);
    await api.saveJob('job', freestyle('true'));
    const build = await api.submit('job');
    await jenkins.boot();
    await api.controllerIs('one', { state: 'down', problem: words });
    expect(await findingsOf('controllers', api.environment)).toMatchObject([
      { level: 'problem', code: 'unsupported_version', message: words },
    ]);
    expect(jenkins.triggers).toEqual([]);

    jenkins.configure({ version: OLDEST_VERSION });
    await jenkins.restart();
    expect(await api.ended(build)).toMatchObject({ status: 'succeeded' });
  });
});

it('builds behind a proxy that has its own 404 page', async () => {
  await expectBuildsBehindOwn404Page(await startScheduler(), await startJenkins());
});

describe('two Jenkins that started in the same millisecond', () => {
  const session = '0123abcd';

  it('are both registered, by a user without Overall/Administer', async () => {
    const options = { session, deny: ['Overall/Administer'] };
    const twins = [await startJenkins(options), await startJenkins(options)];
    await expectToldApart(await startScheduler(), twins, byName(twins[0].url));
  });

  it("both enrol, and neither takes the other's name", async () => {
    const api = await startScheduler();
    const { token } = (await api.post('/tokens', { name: 'hooks', role: 'enrolment', controllers: 2 })).body;
    const known = await startJenkins({ session });
    await api.put('/controllers/known', { ...accessTo(known), url: byName(known.url) }).expect(200);
    const enrol = async (jenkins, name: string) => {
      const body = { ...accessTo(jenkins), name, key: randomUUID(), session, executors: 2 };
      return bodyOf(await new Api(api.url, token).post('/hook/enrol', body));
    };
    expect(await enrol(await startJenkins({ session }), 'twin')).toEqual({ name: 'twin', note: null });
    expect(await enrol(known, 'unwanted')).toEqual({ name: 'known', note: null });
  });
});
