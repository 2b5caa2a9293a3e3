import { has } from '../doctor/helpers';
import {
  LABEL_WAIT,
  labelParameterChoosesTheController,
  onNode,
  register,
  statedLabelsReachTheNode,
  stepWithoutNodeEndsItsBuild,
  useUpNumber,
} from '../stories/labels';
import { accessTo, type Api, bodyOf } from '../support/api';
import { byHand } from '../support/by-hand';
import { AT_ONCE, freestyle, parameters, pipeline, shell } from '../support/job-xml';
import { startScheduler } from '../support/scheduler';
import { LESSER_USER, RealJenkins, slowly } from './real-jenkins';

/** A cloud that is at its limit. It is added without saving, as Jenkins can't save a script's class. */
const CLOUD = `
class Full extends hudson.slaves.Cloud {
  Full() { super('full') }
  boolean canProvision(Label label) { label?.matches(Label.parse('pod')) }
  Collection provision(Label label, int workload) { [] }
}
Jenkins.get().clouds.data.add(new Full())`;

const ANY = pipeline('pipeline { agent any\n stages { stage("s") { steps { echo "on <${env.NODE_NAME}>" } } } }');
const matrix = (axis: string) =>
  `<matrix-project><axes>${axis}</axes><builders>${shell('echo "on <$NODE_NAME>"')}</builders></matrix-project>`;
const axis = (kind: string, value: string) =>
  `<hudson.matrix.${kind}><name>A</name><values><string>${value}</string></values></hudson.matrix.${kind}>`;

async function fleet(executors: number) {
  const initScripts = { 'own.groovy': "jenkins.model.Jenkins.get().labelString = 'own'" };
  const [api, jenkins] = await Promise.all([startScheduler(LABEL_WAIT), RealJenkins.start({ executors, initScripts })]);
  return { api, jenkins };
}

async function logOf(api: Api, job: string, xml: string, policy = {}) {
  await api.saveJob(job, xml, policy);
  const build = await api.submit(job);
  expect(await slowly(() => api.ended(build))).toMatchObject({ status: 'succeeded' });
  return api.log(build);
}

describe('on a real Jenkins', () => {
  it('our labels are on the built-in node in each process, and nothing waits without a reason', async () => {
    const { api, jenkins } = await fleet(1);
    await statedLabelsReachTheNode(api, jenkins);
    await labelParameterChoosesTheController(api);
    await stepWithoutNodeEndsItsBuild(api);
    const ours =
      "[LabelFinder, TransientActionFactory]*.with { ExtensionList.lookup(it).count { it.class.name =~ 'Jsched' } }";
    expect(await jenkins.script(`print([Jenkins.get().labelString, ${ours}])`)).toBe('[own, [1, 1]]');

    // With a cloud, only the hidden label itself says whether an agent may come.
    await jenkins.script(CLOUD);
    await register(api, jenkins, 'gpu');
    await stepWithoutNodeEndsItsBuild(api);
    await jenkins.script('Jenkins.get().clouds.data.clear()');

    await jenkins.script('Jenkins.get().mode = Node.Mode.EXCLUSIVE; Jenkins.get().numExecutors = 2');
    await jenkins.kill();
    await jenkins.boot();
    expect(await logOf(api, 'any', ANY)).toContain('on <built-in>');
    expect(await logOf(api, 'gpu', onNode('gpu'))).toContain('gpu');

    await api.saveJob('serial', freestyle('sleep $T', parameters('T')));
    await api.run('serial', AT_ONCE);
    await byHand(jenkins, '/job/serial/buildWithParameters?T=600&delay=0');
    await useUpNumber(api, 'serial');
    await api.controllerIs('one', { otherLoad: 1 });
    const build = await api.submit('serial', AT_ONCE);
    await api.reaches(build, { waiting: { reason: 'blocked', message: has('already in progress') } });
    await byHand(jenkins, '/job/serial/2/stop');
    expect(await api.ended(build)).toMatchObject({ status: 'succeeded', attempts: [{ number: 1 }] });

    await api.delete('/controllers/one').expect(204);
    expect(await jenkins.script(`print([Jenkins.get().assignedLabels*.name.sort(), ${ours}])`)).toBe(
      '[[built-in, own], [0, 0]]',
    );
  });

  it('agents and clouds run the steps that ask for their labels, and no others', async () => {
    const { api, jenkins } = await fleet(2);
    await jenkins.connectAgent('arm-1', 'arm');
    await byHand(jenkins, '/createItem?name=theirs', freestyle('sleep 600', '<assignedNode>arm</assignedNode>'));
    await byHand(jenkins, '/job/theirs/build?delay=0');
    await slowly(async () => (await jenkins.json('/computer', 'busyExecutors')).busyExecutors === 1);
    await register(api, jenkins, 'docker');
    expect(await logOf(api, 'arm', onNode('arm'))).toContain('arm-1');
    await api.controllerIs('one', { slots: 2, otherLoad: 0 });

    // Left to itself, Jenkins could now choose only the agent.
    await jenkins.script('Jenkins.get().mode = Node.Mode.EXCLUSIVE');
    expect(await logOf(api, 'any', ANY, { requires: { labels: 'docker' } })).toContain('on <built-in>');
    for (const [job, kind, value, node] of [
      ['plain', 'TextAxis', 'a', 'built-in'],
      ['labelled', 'LabelAxis', 'arm', 'arm-1'],
    ]) {
      await logOf(api, job, matrix(axis(kind, value)));
      expect(await (await jenkins.send(`/job/${job}/A=${value}/1/consoleText`)).text()).toContain(`on <${node}>`);
    }
    await byHand(jenkins, '/createItem?name=their-any', ANY);
    await byHand(jenkins, '/job/their-any/build?delay=0');
    await slowly(async () =>
      (await (await jenkins.send('/job/their-any/1/consoleText')).text()).includes('on <arm-1>'),
    );

    await api.saveJob('filtered', matrix(axis('LabelAxis', 'gpu')), { uses: { ignore: ['gpu'] } });
    expect(await api.run('filtered')).toMatchObject({ status: 'error', reason: has('the label "gpu"') });

    const apiToken = await jenkins.script(LESSER_USER);
    const capabilities = { labels: ['docker', 'gpu'] };
    bodyOf(await api.put('/controllers/one', { ...accessTo(jenkins), username: 'lesser', apiToken, capabilities }));
    await api.controllerIs('one', {
      warnings: expect.arrayContaining([expect.stringMatching(/"gpu".*Agents may take/)]),
    });
    const build = await api.submit('any');
    await api.reaches(build, { waiting: { reason: 'node_not_set_up', message: has('takes only steps with a label') } });
    await jenkins.script(
      "Jenkins.get().mode = Node.Mode.NORMAL; Jenkins.get().getNode('arm-1').mode = Node.Mode.EXCLUSIVE",
    );
    bodyOf(await api.put('/controllers/one', { url: jenkins.url, username: 'lesser', capabilities }));
    expect(await api.log(await api.ended(build))).toContain('on <built-in>');

    await jenkins.script(CLOUD);
    await register(api, jenkins);
    await api.saveJob('pod', onNode('pod'));
    await api.reaches(await api.submit('pod'), { status: 'running', waiting: { reason: 'awaiting_agent' } });
  });
});
