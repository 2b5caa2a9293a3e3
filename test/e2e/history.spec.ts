import { FleetService } from '../../src/fleet/controllers/fleet.service';
import { Installation } from '../../src/platform/database/installation';
import { jenkinsUser, setup } from '../import/setup';
import { answer, inputsOf, submitter } from '../stories/inputs';
import { accessTo, bodyOf } from '../support/api';
import { readOn } from '../support/by-hand';
import { freestyle, parameters, pipeline } from '../support/job-xml';
import { startScheduler } from '../support/scheduler';
import { eventually, until } from '../support/until';

// What scripts see of the history is tested on real controllers. These tests are of what the scheduler has them hold.

const SCRIPT = "node { sh 'echo $BUILD_NUMBER > n; sleep $T; exit $E'; archiveArtifacts 'n' }";
const JOB = pipeline(SCRIPT, parameters('T', 'E'));
const on = (labels: string, T = 0, E = 0) => ({ requires: { labels }, parameters: { T, E } });

async function runsOn(jenkins: { url: string; token: string }, job = 'app') {
  const { builds } = await jenkinsUser(jenkins).json(job, 'builds[number,result,queueId]');
  return builds.map(({ number, result, queueId }) => `${number} ${result}${queueId < 0 ? ' stub' : ''}`).reverse();
}

describe("the fleet's history", () => {
  it('is on each controller under the same numbers, and follows a build that runs elsewhere to its end', async () => {
    const api = await startScheduler();
    const add = (name: string) => api.addController(name, { capabilities: { labels: [name] } });
    const [a, b] = [await add('a'), await add('b')];
    await api.saveJob('app', JOB);
    await api.run('app', on('a', 0, 1));
    const second = await api.running(await api.submit('app', on('a', 600)));
    const third = await api.running(await api.submit('app', on('b', 600)));
    expect(third.attempts[0].execution.number).toBe(3);

    const next = await startScheduler(api.environment);
    await api.stop();
    await next.cancel(second);
    await eventually(async () => expect(await runsOn(b)).toEqual(['1 FAILURE stub', '2 ABORTED stub', '3 null']));
    await next.cancel(third);
    // As after a restart that no poll has shown yet.
    const fleet = next.app.get(FleetService);
    await fleet.client((await fleet.all())[0]).scripts.unloadHook(next.app.get(Installation).id);
    expect((await next.run('app', on('a'))).attempts).toHaveLength(1);
    expect(await runsOn(a)).toEqual(['1 FAILURE', '2 ABORTED', '3 ABORTED stub', '4 SUCCESS']);
  });

  it("has no stubs that the job's discarder would delete again", async () => {
    const api = await startScheduler();
    await api.addController('a', { capabilities: { labels: ['a'] } });
    const b = await api.addController('b', { capabilities: { labels: ['b'] } });
    const rule = "options { buildDiscarder(logRotator(numToKeepStr: '1')) }";
    const script = `pipeline { agent any\n${rule}\nstages { stage('s') { steps { sh 'sleep $T; exit $E' } } } }`;
    await api.saveJob('app', pipeline(script, parameters('T', 'E')));
    await api.run('app', on('b'));
    for (const E of [1, 1]) await api.run('app', on('a', 0, E));
    await api.running(await api.submit('app', on('b', 600)));
    expect(await runsOn(b)).toEqual(['1 SUCCESS', '3 FAILURE stub', '4 null']);
  });

  it('sets aside runs that are none of it, once they have ended, and still serves their artifacts', async () => {
    const api = await startScheduler();
    const a = await api.addController('a', { capabilities: { labels: ['a'] } });
    await api.addController('b', { capabilities: { labels: ['b'] } });
    await api.saveJob('app', JOB, { copyArtifacts: false });
    const loadHook = async (loadHook: boolean) => {
      bodyOf(await api.put('/controllers/a', { ...accessTo(a), capabilities: { labels: ['a'] }, loadHook }));
      const history = expect.objectContaining({ name: 'history', state: loadHook ? 'present' : 'missing' });
      await api.controllerIs('a', { features: expect.arrayContaining([history]) });
    };
    await api.run('app', on('b'));
    await loadHook(false);
    const older = await api.run('app', on('a'));
    await loadHook(true);
    const user = jenkinsUser(a);
    await user.build('app', { action: 'buildWithParameters?delay=0sec&T=600', building: true });

    const build = await api.submit('app', on('a'));
    await until(async () => JSON.stringify(await api.why(build)).includes('its own run app #2'));
    await user.post('app', '2/stop');
    expect(await api.ended(build)).toMatchObject({ attempts: [{ status: 'withdrawn' }, { status: 'succeeded' }] });
    expect(await runsOn(a)).toEqual(['1 SUCCESS stub', '2 SUCCESS stub', '3 SUCCESS']);
    const { url } = (await api.read(`/builds/${older.id}`)).attempts[0].execution;
    expect(await readOn(a, `${new URL(url).pathname}artifact/n`)).toBe('2\n');
    expect(String((await api.get(`/builds/${older.id}/artifacts/n`).buffer(true).expect(200)).body)).toBe('2\n');
  });

  it("goes on from the source's builds, and leaves no stub in a released job", async () => {
    const { api, source, cli } = await setup({ app: JOB });
    const one = await api.addController('one', { capabilities: { labels: ['one'] } });
    await cli.text('import');
    for (const _ of [1, 2, 3, 4]) await api.run('app', on('one'));
    for (const E of [0, 1]) await source.build('app', { action: `buildWithParameters?delay=0sec&T=0&E=${E}` });
    await cli.text('cutover app');
    await api.run('app', on('one'));
    expect(await runsOn(one)).toEqual(['1 SUCCESS stub', '2 FAILURE stub', '5 SUCCESS']);
    await cli.text('controllers release one');
    expect(await runsOn(one)).toEqual(['5 SUCCESS']);
  });

  it('fails a build that began while the hook was away', async () => {
    const api = await startScheduler();
    const jenkins = await api.addController('one');
    await api.saveJob('app', freestyle('true'));
    await api.cancel(await api.submit('app', { requires: { labels: 'nowhere' } }));
    jenkins.onRequest = ({ path }) =>
      path.endsWith('/buildWithParameters') &&
      jenkins['process'].jenkins.hookParts.unload(api.app.get(Installation).id);
    expect(await api.run('app')).toMatchObject({ status: 'error', reason: expect.stringContaining('was away') });
  });

  it('has a gate name who answered it', async () => {
    const api = await startScheduler();
    await api.addController('one');
    await api.saveJob(
      'gate',
      pipeline("def by = input(id: 'go', message: 'Go?', submitterParameter: 'BY')\necho \"<${by}>\""),
    );
    const build = await api.submit('gate');
    await inputsOf(api, build);
    await answer(await submitter(api, 'alice'), build, 'Go').expect(204);
    expect(await api.log(await api.ended(build))).toMatch(/Approved by alice\n[^]*<alice>/);
  });
});
