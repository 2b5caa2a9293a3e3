import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { has } from '../doctor/helpers';
import { answerGate, buildsOf, firstOf } from '../stories/waiting-builds';
import { accessTo, bodyOf } from '../support/api';
import { temporaryFolder } from '../support/cleanup';
import { freestyle, parameters, pipeline, shell } from '../support/job-xml';
import { startScheduler } from '../support/scheduler';
import { postBuildTrigger, predefined, thresholds, triggerStep } from '../support/trigger-xml';
import { RealJenkins, slowly } from './real-jenkins';

const on = (labels: string) => ({ warmUp: 0, requires: { labels } });
const HOOKS = "Jenkins.get().servletContext.getAttribute('jsched.hook').hooks.values()";

it('Parameterized Trigger makes each child once through a new leader, a new hook and a rerun, and fails without the hook', async () => {
  const jenkins = await RealJenkins.start({ executors: 2 });
  let api = await startScheduler();
  const registration = { ...accessTo(jenkins), capabilities: { labels: ['real'] } };
  bodyOf(await api.put('/controllers/real', registration));
  await api.addController('children', { capabilities: { labels: ['children'] } });
  const ended = (build) => slowly(() => api.ended(build));
  const logHas = (build, text: string) => slowly(async () => (await api.log(build)).includes(text));
  const childNumbered = (job: string, number: number) =>
    slowly(async () => (await buildsOf(api, job)).find((it) => it.number === number));

  const go = join(await temporaryFolder(), 'go');
  const step = triggerStep('deploy', {
    configs: predefined('N=$BUILD_NUMBER'),
    block: thresholds({ failure: 'FAILURE' }),
  });
  const after = postBuildTrigger({ projects: 'notify', condition: 'SUCCESS', triggerWithNoParameters: true });
  const project = (builders: string, publishers = '') =>
    `<project><builders>${builders}</builders><publishers>${publishers}</publishers></project>`;
  await api.saveJob('deploy', pipeline("input 'Go on?'", parameters('N')), { ...on('children'), onLoss: 'never' });
  await api.saveJob('notify', freestyle('true'), { ...on('children'), onLoss: 'never' });
  await api.saveJob('release', project(step, after), on('real'));
  await api.saveJob('slow', project(shell(`echo waits; until [ -e ${go} ]; do sleep 0.1; done`), after), on('real'));

  const first = await api.submit('release');
  const child = await childNumbered('deploy', 1);
  await api.stop();
  await jenkins.script(`${HOOKS}.each { it.version = 'of another release' }`);
  api = await startScheduler(api.environment);
  await slowly(async () => !(await jenkins.script(`print ${HOOKS}*.version`)).includes('another'));
  await slowly(() => answerGate(api, child).then(() => true));
  expect(await ended(first)).toMatchObject({ status: 'succeeded', attempts: [{ number: 1 }] });
  expect(await ended(await firstOf(api, 'notify'))).toMatchObject({ status: 'succeeded' });

  const rerun = await api.submit('release');
  const adopted = await childNumbered('deploy', 2);
  await jenkins.kill();
  await jenkins.boot();
  await logHas(rerun, 'has already started deploy #2');
  await answerGate(api, adopted);
  expect(await ended(rerun)).toMatchObject({ status: 'succeeded', attempts: [{ status: 'lost' }, { number: 2 }] });
  expect(await ended(await childNumbered('notify', 2))).toMatchObject({ status: 'succeeded' });
  expect(await buildsOf(api, 'deploy')).toHaveLength(2);

  const [waiting, slow] = [await api.submit('release'), await api.submit('slow')];
  await childNumbered('deploy', 3);
  await logHas(slow, '\nwaits');
  bodyOf(await api.put('/controllers/real', { ...registration, loadHook: false }));
  expect([(await ended(waiting)).status, await api.log(waiting)]).toEqual(['failed', has('its hook was unloaded')]);
  await writeFile(go, '');
  expect([(await ended(slow)).status, await api.log(slow)]).toEqual(['failed', has('has lost its part for')]);
  expect(await buildsOf(api, 'notify')).toHaveLength(2);
  const listeners = "hudson.model.listeners.RunListener.all().count { it.getClass().name.startsWith('Jsched') }";
  await slowly(async () => (await jenkins.script(`print ${listeners}`)) === '0');
});
