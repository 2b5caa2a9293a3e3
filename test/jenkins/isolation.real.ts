import { has } from '../doctor/helpers';
import { accessTo, bodyOf } from '../support/api';
import { CONCURRENT, freestyle, parameters, typedParameters } from '../support/job-xml';
import { startScheduler } from '../support/scheduler';
import { RealJenkins } from './real-jenkins';

async function fleet() {
  const [api, jenkins] = await Promise.all([startScheduler(), RealJenkins.start()]);
  bodyOf(await api.put('/controllers/one', accessTo(jenkins)));
  await api.controllerIs('one', { state: 'up' });
  return { api, jenkins };
}

describe('on a real Jenkins', () => {
  it('a job whose every version it answers with 500 holds back no other', async () => {
    const { api } = await fleet();
    await api.saveJob('sound', freestyle('true'));
    for (const version of [1, 2, 3]) {
      await api.saveJob('broken', freestyle(`echo ${version}`, typedParameters({ Choice: { ENV: '' } })));
      await api.cancel(await api.reaches(await api.submit('broken'), { status: 'queued', reason: has('HTTP 500') }));
      expect(await api.read('/controllers/one')).toMatchObject({ keptOut: null });
    }
    expect(await api.run('sound')).toMatchObject({ status: 'succeeded' });
  });

  it('large parameters, a wide job and a long reason for being offline are taken in', async () => {
    const { api, jenkins } = await fleet();
    const password = 'hush'.repeat(100);
    await api.saveJob('large', freestyle('echo "${#A} $P"', CONCURRENT + parameters('A', 'P')), {
      secretParameters: ['P'],
    });
    const build = await api.run('large', { parameters: { A: 'a'.repeat(100_000), P: password } });
    expect([build.status, await api.log(build)]).toEqual(['succeeded', has(`100000 ${'*'.repeat(400)}\n`)]);

    const names = Array.from({ length: 200 }, (_, index) => `P${index}`);
    await api.saveJob('团队/wide', freestyle('echo "<$P199>"', parameters(...names)));
    expect(await api.log(await api.run('团队/wide', { parameters: { P199: 'last' } }))).toContain('<last>');

    await jenkins.script(
      "jenkins.model.Jenkins.get().toComputer().setTemporarilyOffline(true, new hudson.slaves.OfflineCause.ByCLI('a' * 70000))",
    );
    const { paused } = await api.controllerIs('one', { state: 'up', paused: has('aaaa') });
    expect(paused.length).toBeLessThan(1100);
  });
});
