import { has } from '../doctor/helpers';
import { accessTo, type Api, bodyOf } from '../support/api';
import { byHand } from '../support/by-hand';
import { AT_ONCE, freestyle, labelParameter, parameters, pipeline } from '../support/job-xml';

// Stories about labels, for a simulated Jenkins and a real one. Its built-in node has the label "own", and one executor.

type Jenkins = { url: string; token: string };

export const LABEL_WAIT = { JSCHED_LABEL_WAIT_MS: '2500' };

export const register = async (api: Api, jenkins: Jenkins, ...labels: string[]) =>
  bodyOf(await api.put('/controllers/one', { ...accessTo(jenkins), capabilities: { labels } }));

export const onNode = (label: string) => pipeline(`node('${label}') { echo "on <\${env.NODE_LABELS}>" }`);

export async function statedLabelsReachTheNode(api: Api, jenkins: Jenkins) {
  await register(api, jenkins, 'docker');
  await api.saveJob('both', onNode('docker && own && master'));
  expect(await api.log(await api.run('both'))).toMatch(/on <(?=.*\bdocker\b)(?=.*\bown\b)/);

  await api.saveJob('gpu', onNode('gpu'));
  const build = await api.waitsFor(await api.submit('gpu'), 'no_match');
  expect(build.waiting.message).toBe('one lacks the label gpu, which a step asks for');
  await register(api, jenkins, 'gpu');
  expect(await api.log(await api.ended(build))).toMatch(/on <(?!.*docker)(?=.*\bgpu\b)(?=.*\bown\b)/);
}

/** The outer block holds the only executor, so Jenkins' own words name no label. */
export async function stepWithoutNodeEndsItsBuild(api: Api) {
  await api.saveJob('computed', pipeline("def on = 'nowhere'\nnode { echo 'begun'; node(on) { echo 'never' } }"));
  const build = await api.submit('computed');
  await api.reaches(build, { status: 'running', waiting: { reason: 'no_agent', message: has('ends as error') } });
  const { attempts, ...ended } = await api.ended(build);
  expect(ended).toMatchObject({ status: 'error', reason: has('the label "nowhere", which no node of one has') });
  // One is withdrawn if it comes while the node is being set up.
  expect(attempts.filter(({ status }) => status !== 'withdrawn')).toMatchObject([{ status: 'aborted' }]);
  expect(await api.log(build)).toMatch(/begun[^]*Finished: ABORTED/);
}

/** The controller has the label "gpu", and lacks the parameter's plugin. */
export async function labelParameterChoosesTheController(api: Api) {
  const parameter = labelParameter('Label', '<defaultValue>arm</defaultValue>');
  await api.saveJob('chosen', freestyle('echo "<$ON>"', `${parameter}<assignedNode>loses</assignedNode>`));
  const waiting = await api.waitsFor(await api.submit('chosen'), 'no_match');
  expect(waiting.waiting.message).toBe('no controller has the label arm');
  const build = await api.run('chosen', { parameters: { ON: 'gpu' } });
  expect([build.status, build.requires, await api.log(build)]).toEqual(['succeeded', {}, has('<gpu>')]);
  const again = bodyOf(await api.post(`/builds/${build.id}/rebuild`, {}), 202);
  expect(await api.ended(again)).toMatchObject({ status: 'succeeded' });
  await api.cancel(waiting);
}

/** A build whose number a run by hand has taken waits with us, and not in Jenkins' queue. This one takes that number. */
export async function useUpNumber(api: Api, job: string) {
  await api.cancel(await api.submit(job, { ...AT_ONCE, requires: { labels: 'nowhere' } }));
}

/** The controller has two executors and the hook, which keeps our items out of the queue that Jenkins saves. */
export async function blockedBuildOutlivesRestart(api: Api, jenkins: Jenkins, restart: () => Promise<unknown>) {
  await api.saveJob('deploy', freestyle('sleep $T', parameters('T')), { onLoss: 'never' });
  await api.run('deploy', AT_ONCE);
  await byHand(jenkins, '/job/deploy/buildWithParameters?T=60&delay=0');
  await api.controllerIs('one', { otherLoad: 1 });
  await useUpNumber(api, 'deploy');
  const build = await api.submit('deploy', AT_ONCE);
  await api.reaches(build, { waiting: { reason: 'blocked' } });
  await restart();
  expect(await api.ended(build)).toMatchObject({
    status: 'succeeded',
    attempts: [{ status: 'withdrawn', reason: 'one restarted before it began' }, { execution: { number: 3 } }],
  });
}
