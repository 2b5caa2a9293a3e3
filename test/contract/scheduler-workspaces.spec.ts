import type { Api } from '../support/api';
import { byHand, readOn } from '../support/by-hand';
import { freestyle, git, pipeline } from '../support/job-xml';
import { startReceiver } from '../support/receiver';
import { until } from '../support/until';
import { controller, fromScm, REF, repository } from './one-controller';

/** Warm-ups and wiped workspaces, on a simulated controller or, with JENKINS_GIT, on JENKINS_URL. */
const real = Boolean(process.env.JENKINS_GIT);
const OFTEN = { JSCHED_WORKSPACE_CHECK_MS: '200' };
const CLONING = 'Cloning the remote Git repository';
const FETCHING = 'Fetching changes from the remote Git repository';
const JENKINSFILE = "node { checkout scm; echo '=step' }";
const PUBLISHER =
  '<publishers><hudson.tasks.ArtifactArchiver><artifacts>out.txt</artifacts></hudson.tasks.ArtifactArchiver></publishers>';

jest.setTimeout(180_000);

const checkingOut = (url: string, extra = '') =>
  freestyle('echo =step; echo made > out.txt', REF + git(url, '${REF}') + PUBLISHER + extra);
const workspacesOf = async (api: Api, job: string) =>
  (await api.read(`/jobs/${encodeURIComponent(job)}/workspaces`)).items;

function warmedUp(api: Api, job: string) {
  return until(
    async () => (await workspacesOf(api, job)).find(({ warmUp }) => !['waiting', 'running'].includes(warmUp.status)),
    120_000,
  );
}

describe('a warm-up', () => {
  it.each([
    ['a freestyle job', '', checkingOut],
    ['a job in a folder, named in Chinese', '/构建 app', checkingOut],
    ['a custom workspace', '', (url, job) => checkingOut(url, `<customWorkspace>custom/${job}</customWorkspace>`)],
    ['a Pipeline from SCM', '', (url) => fromScm(url, true)],
  ])('fetches the code of %s, and does nothing else', async (_, inner, xmlOf) => {
    const { url, jenkinsfiles } = await repository(JENKINSFILE);
    const { api, jenkins, job: top, run } = await controller({ real, jenkinsfiles }, OFTEN);
    const [job, receiver] = [top + inner, await startReceiver()];
    await api.put('/webhooks/all', { url: receiver.url }).expect(200);
    await api.saveJob(job, xmlOf(url, top), { warmUp: 1 });
    expect(await warmedUp(api, job)).toMatchObject({ workspaces: 1, warmUp: { status: 'done' } });

    const helper = `${inner && `/job/${top}`}/job/jsched-warm-up-1`;
    const log = await readOn(jenkins, `${helper}/1/consoleText`);
    expect(log).toContain(CLONING);
    expect(log).not.toMatch(/=step|Archiving/);
    expect((await api.read('/builds')).items).toEqual([]);

    const build = await run({}, job);
    expect(build).toMatchObject({ status: 'succeeded', number: 1, said: ['step'], attempts: [{ warm: true }] });
    // Before it starts, a Pipeline that may be rerun reads its Jenkinsfile from another clone.
    const inWorkspace = build.log.split('Start of Pipeline').at(-1);
    expect([inWorkspace.includes(CLONING), inWorkspace.includes(FETCHING)]).toEqual([false, true]);
    await until(() => receiver.typesOf(build.id).includes('build.succeeded'));
    expect(receiver.messages.filter(({ body }) => body.data.id !== build.id)).toEqual([]);
    await byHand(jenkins, `${helper}/doDelete`);
  });
});

describe('a workspace', () => {
  it('is forgotten when it is wiped, and the others are not', async () => {
    const { url, jenkinsfiles } = await repository(JENKINSFILE);
    const { api, jenkins, job: folder, run } = await controller({ real, jenkinsfiles }, OFTEN);
    const jobs = {
      keptPipeline: fromScm(url, true),
      keptFreestyle: checkingOut(url),
      wiped: checkingOut(url),
      cleansUp: pipeline("node { writeFile file: 'a', text: 'a'; deleteDir() }"),
    };
    for (const [name, xml] of Object.entries(jobs)) {
      await api.saveJob(`${folder}/${name}`, xml);
      expect(await run({}, `${folder}/${name}`)).toMatchObject({ status: 'succeeded' });
    }
    const counts = () =>
      Promise.all(Object.keys(jobs).map(async (it) => (await workspacesOf(api, `${folder}/${it}`)).length));
    await until(async () => String(await counts()) === '1,1,1,0');
    await byHand(jenkins, `/job/${folder}/job/wiped/doWipeOutWorkspace`);
    await until(async () => String(await counts()) === '1,1,0,0');
    const again = await run({}, `${folder}/wiped`);
    expect(again).toMatchObject({ log: expect.stringContaining(CLONING), attempts: [{ warm: false }] });
  });
});
