import type { Api } from '../support/api';
import { freestyle, git, pipeline, typedParameters } from '../support/job-xml';
import { until } from '../support/until';
import { answer, inputsOf } from './inputs';
import { type NewRepository, saidIn, scmPipeline } from './repositories';

export async function expectOwnCommit(api: Api, newRepository: NewRepository) {
  const [own, other] = [await newRepository(), await newRepository()];
  other.push();
  const fetchOther = `dir('other') { git(url: '${other.url}', branch: 'main') }`;
  const commit = own.push({ Jenkinsfile: `node { checkout scm\n ${fetchOther} }` });
  await api.saveJob('own-last', scmPipeline(own.url), { onLoss: 'never' });
  expect(await api.run('own-last')).toMatchObject({ status: 'succeeded', attempts: [{ commit, repository: own.url }] });

  own.push({ Jenkinsfile: `node { ${fetchOther} }` });
  expect(await api.run('own-last')).toMatchObject({ status: 'succeeded', attempts: [{ commit: null }] });
}

/** `loseController` kills the one that the fleet has, of four executors or more, and gives it another. */
export async function expectRerunsOfFirstCommit(
  api: Api,
  newRepository: NewRepository,
  loseController: () => Promise<unknown>,
) {
  const { url, push } = await newRepository();
  const jenkinsfile = (version: string) => `echo '=${version}'\ninput 'Go on?'
    node { def scmVariables = checkout scm\n echo "=\${scmVariables.GIT_COMMIT} \${scmVariables.GIT_BRANCH}" }`;
  const first = push({ Jenkinsfile: jenkinsfile('first') });
  const branch = typedParameters({ String: { BRANCH: '<defaultValue>main</defaultValue>' } });
  const jobs = {
    'rerun-freestyle': freestyle('echo =$GIT_COMMIT $GIT_BRANCH; sleep 600', branch + git(url, '*/${BRANCH}')),
    'rerun-lightweight': scmPipeline(url),
    'rerun-inline': pipeline(`node { git(url: '${url}', branch: 'main') }\ninput 'Go on?'`),
  };
  for (const [name, xml] of Object.entries(jobs)) await api.saveJob(name, xml);
  const builds = [
    await api.submit('rerun-freestyle', { parameters: { BRANCH: 'dev' } }),
    await api.submit('rerun-lightweight'),
    await api.submit('rerun-inline'),
  ];
  for (const build of builds) await api.reaches(build, { status: 'running', attempts: [{ commit: first }] });
  for (const build of builds.slice(0, 2)) await until(async () => saidIn(await api.log(build)).length > 0);
  const second = push({ Jenkinsfile: jenkinsfile('second') });
  await loseController();

  const [ofFreestyle, ofScm, ofInline] = builds;
  const rerunSaid = async (build) => saidIn((await api.log(build)).split('Attempt 2')[1] ?? '');
  for (const build of [ofFreestyle, ofScm])
    await api.reaches(build, { status: 'running', attempts: [{ status: 'lost' }, { commit: first }] });
  await until(async () => (await rerunSaid(ofFreestyle)).length > 0);
  expect(await rerunSaid(ofFreestyle)).toEqual([`${first} origin/dev`]);
  await api.cancel(ofFreestyle);
  await answer(api, ofScm, (await inputsOf(api, ofScm))[0].id).expect(204);
  expect(await api.ended(ofScm)).toMatchObject({ status: 'succeeded' });
  expect(await rerunSaid(ofScm)).toEqual(['first', `${first} origin/main`]);

  // Nothing can pin what a step of the script fetches, so that rerun is not let through.
  expect(await api.ended(ofInline)).toMatchObject({
    status: 'aborted',
    reason: expect.stringContaining(`checked out ${second.slice(0, 8)}, and attempt 1 had built ${first.slice(0, 8)}`),
  });

  const next = await api.submit('rerun-lightweight');
  await api.reaches(next, { attempts: [{ commit: second }] });
  await api.cancel(next);
}
