import { FleetService } from '../../src/fleet/controllers/fleet.service';
import { fleetFindings } from '../../src/interop/import/fleet-findings';
import { JobVersionsService } from '../../src/jobs/versions/job-versions.service';
import { bodyOf } from '../support/api';
import { byHand } from '../support/by-hand';
import { freestyle, git } from '../support/job-xml';
import { startScheduler } from '../support/scheduler';
import { has, pollEvery } from './helpers';

const JDK = { kind: 'jdk', name: 'jdk-17' };
const SCM = git('https://git.example/app.git', 'main').replace('</url>', '</url><credentialsId>key</credentialsId>');
const NOTHING = { plugins: [], credentials: [], installations: [] };

beforeEach(() => pollEvery(100));

it('shows what a job needs and who lacks it, and places it only where it is ready', async () => {
  const api = await startScheduler();
  const bare = await api.addController('bare', { installations: [{ ...JDK, kind: 'maven' }] });
  await api.addController('keyed', { credentials: ['key'] });
  await api.addController('unseen', { deny: ['Overall/Administer'], capabilities: { labels: ['far'] } });
  await api.saveJob('app', freestyle('true', `<jdk>jdk-17</jdk>${SCM}`), { requires: { labels: '!far' } });
  expect(await api.read('/jobs/app/readiness')).toEqual({
    job: 'app',
    needs: { plugins: ['git'], credentials: ['key'], installations: [JDK] },
    controllers: [
      { controller: 'bare', lacks: { ...NOTHING, credentials: ['key'], installations: [JDK] } },
      { controller: 'keyed', lacks: { ...NOTHING, installations: [JDK] } },
      { controller: 'unseen', matches: false, ready: true, unchecked: ['credentials', 'installations'] },
    ].map((entry) => ({ matches: true, ready: false, lacks: NOTHING, unchecked: [], ...entry })),
  });
  const build = await api.reaches(await api.submit('app'), { waiting: { message: has('jdk-17') } });

  bare.configure({ credentials: ['key'], installations: [JDK] });
  bodyOf(await api.post('/controllers/bare/refresh'));
  expect(await api.ended(build)).toMatchObject({ status: 'succeeded', attempts: [{ controller: 'bare' }] });
  await bare.crash();
  await api.post('/controllers/bare/refresh').expect(503);
  await (await api.as('other', 'viewer')).get('/jobs/app/readiness').expect(404);
});

it('knows that a controller is too small for a job', async () => {
  const api = await startScheduler();
  await api.addController('small', { executors: 2 });
  await api.saveJob('wide', freestyle('true'), { slots: 3 });
  expect((await api.read('/jobs/wide/readiness')).controllers).toMatchObject([{ matches: false }]);
  const subject = {
    job: { name: 'wide', tenant: 'default' },
    version: await api.app.get(JobVersionsService).get(1),
    original: null,
  };
  expect(fleetFindings(await api.app.get(FleetService).readAll(), subject).findings).toMatchObject([
    { level: 'blocks', message: has('3 executors') },
  ]);
});

it("counts a folder's credentials only inside it, and notices new ones by itself", async () => {
  const api = await startScheduler({ JSCHED_SURVEY_MS: '50' });
  const jenkins = await api.addController('a', { folderCredentials: { Team: ['key'] } });
  for (const job of ['team/sub/app', 'team-b/app']) await api.saveJob(job, freestyle('true', SCM));
  await api.saveJob('ignoring', freestyle('true', SCM), { uses: { ignore: ['key'] } });
  const inside = await api.waitsFor(await api.submit('team/sub/app'), 'missing_credential');
  const outside = await api.submit('team-b/app');
  await byHand(jenkins, '/createItem?name=Team', '<com.cloudbees.hudson.plugins.folder.Folder/>');
  expect(await api.ended(inside)).toMatchObject({ status: 'succeeded' });
  expect(await api.run('ignoring')).toMatchObject({ status: 'succeeded' });
  await api.waitsFor(outside, 'missing_credential');
});
