import { execFileSync } from 'node:child_process';
import { readOn } from '../support/by-hand';
import { freestyle, git, pipeline } from '../support/job-xml';
import { until } from '../support/until';
import {
  after,
  buildsOf,
  fromGitHub,
  pipelineTriggers,
  polling,
  POLLS,
  pushOf,
  SECRET,
  starts,
  triggers,
  triggersOf,
  untilDownstreamStarted,
} from '../triggers/helpers';
import { controller, fromScm, repository } from './one-controller';

/** Triggers on a simulated controller or, with JENKINS_GIT, on JENKINS_URL, which must see this machine's files. */
const real = Boolean(process.env.JENKINS_GIT);
const SAY = 'echo =$GIT_COMMIT $GIT_BRANCH $JSCHED_PUSH_REF';
const declarative = (declared: string, step = `sh '${SAY}'`) =>
  `pipeline { agent any\n triggers { ${declared} }\n stages { stage('a') { steps { ${step} } } } }`;

jest.setTimeout(300_000);

const ended = (api, { id }) => until(async () => (await api.read(`/builds/${id}`)).finishedAt, 120_000);
const inside = (url: string, ...words: string[]) => execFileSync('git', words, { cwd: url }).toString().trim();

describe('the build of a push', () => {
  const pushed = (xml: string) =>
    xml.replace(/<properties>.*<\/properties>/, pipelineTriggers(POLLS)).replace('${REF}', '*/main');

  it.each([
    ['a freestyle job', 'main', (url) => polling(url, '*/main', SAY)],
    ['a job of any branch', 'fix/构建', (url) => polling(url, '**', SAY)],
    ['a Pipeline from SCM', 'main', (url) => pushed(fromScm(url, true))],
  ])('is of the pushed commit, though its branch has moved on: %s', async (_, branch, xmlOf) => {
    const { url, first, jenkinsfiles } = await repository(declarative("pollSCM('H/5 * * * *')"));
    inside(url, 'branch', '--move', branch);
    const { api, job, run } = await controller({ real, jenkinsfiles, speed: 20 });
    await api.saveJob(job, xmlOf(url));
    await api.post('/push-secret', { secret: SECRET }).expect(200);
    const ref = `refs/heads/${branch}`;
    const expectPushed = async (build) => {
      await ended(api, build);
      expect((await api.log(build)).match(/(?<=^=).*/gm)).toEqual([`${first} origin/${branch} ${ref}`]);
      expect(await api.read(`/builds/${build.id}`)).toMatchObject({
        status: 'succeeded',
        attempts: [{ commit: first }],
      });
    };
    const [build] = (await fromGitHub(api, pushOf(url, { ref, after: first }))).builds;
    await expectPushed(build);

    const newest = await run();
    expect([newest.status, newest.attempts[0].commit === first]).toEqual(['succeeded', false]);
    const again = (await api.post(`/builds/${build.id}/rebuild`).expect(202)).body;
    expect(again.cause).toMatchObject({ type: 'rebuild', push: { commit: first } });
    await expectPushed(again);
  });
});

describe('a controller', () => {
  it('starts no downstream job by itself, and tells what a Jenkinsfile declares', async () => {
    const Jenkinsfile = declarative(
      "cron('H 3 1 1 *')\n upstream(upstreamProjects: 'up', threshold: hudson.model.Result.UNSTABLE)",
    );
    const { url, jenkinsfiles } = await repository(Jenkinsfile);
    const { api, jenkins, job: folder, run } = await controller({ real, jenkinsfiles, speed: 20 });
    const jobs = {
      named: freestyle('true'),
      reverse: freestyle('true', triggers(after('up'))),
      inline: pipeline(declarative("cron('H 4 1 1 *')\n upstream('up')", "echo 'a'")),
      learned: fromScm(url, true).replace(git(url, '${REF}'), git(url, '*/main')),
    };
    for (const [name, xml] of Object.entries(jobs)) {
      await api.saveJob(`${folder}/${name}`, xml);
      expect(await run({}, `${folder}/${name}`)).toMatchObject({ status: 'succeeded' });
    }
    await api.saveJob(`${folder}/up`, freestyle('true', starts('named')));
    await run({}, `${folder}/up`);
    await untilDownstreamStarted(api);

    for (const name of Object.keys(jobs)) {
      const builds = await buildsOf(api, `${folder}/${name}`);
      expect([name, builds.map(({ cause }) => cause.type)]).toEqual([name, ['api', 'upstream']]);
      await ended(api, builds[1]);
      const copy = JSON.parse(
        await readOn(jenkins, `/job/${folder}/job/${name}/api/json?tree=nextBuildNumber,inQueue`),
      );
      expect([name, copy]).toMatchObject([name, { nextBuildNumber: 3, inQueue: false }]);
    }
    expect((await triggersOf(api, `${folder}/inline`)).timers).toEqual(['H 4 1 1 *']);
    expect(await triggersOf(api, `${folder}/learned`)).toMatchObject({
      timers: ['H 3 1 1 *'],
      upstream: [{ job: `${folder}/up`, threshold: 'UNSTABLE' }],
    });
  });
});
