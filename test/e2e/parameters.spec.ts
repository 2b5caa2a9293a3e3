import { PARAMETER_STORIES, PASSWORD } from '../stories/parameters';
import { saidIn, scmPipeline, simulatedRepositories } from '../stories/repositories';
import { type Api, bodyOf } from '../support/api';
import { readOn } from '../support/by-hand';
import { freestyle, pipeline, typedParameters } from '../support/job-xml';
import { startScheduler } from '../support/scheduler';

const rebuild = async (api: Api, { id }) => api.ended(bodyOf(await api.post(`/builds/${id}/rebuild`), 202));

describe('a build with parameters', () => {
  it.each(Object.entries(PARAMETER_STORIES))('%s', async (_, expectStory) => {
    const [api, { options, newRepository }] = [await startScheduler(), simulatedRepositories()];
    await expectStory(api, newRepository, await api.addController('one', options));
  });

  it('is not run again with a default that is no longer among the choices', async () => {
    const api = await startScheduler();
    const job = (...choices: string[]) =>
      freestyle(
        'true',
        typedParameters({ Choice: { TO: `<choices><string>${choices.join('</string><string>')}</string></choices>` } }),
      );
    await api.saveJob('job', job('staging', 'production'));
    const build = await api.cancel(await api.submit('job'));
    await api.saveJob('job', job('production'));
    expect((await api.post(`/builds/${build.id}/rebuild`).expect(400)).body.detail).toContain(
      'parameters.TO must be one of',
    );
  });

  it("hides a URL's password in a default that only the earlier build's job had", async () => {
    const api = await startScheduler();
    await api.addController('one');
    const job = (url: string) =>
      freestyle('echo "=$URL"', typedParameters({ String: { URL: `<defaultValue>${url}</defaultValue>` } }));
    await api.saveJob('job', job('https://me:hush@example.com'));
    const first = await api.run('job');
    await api.saveJob('job', job('https://example.com'));
    expect(saidIn(await api.log(await rebuild(api, first)))).toEqual(['https://me:****@example.com']);
  });

  it('keeps a password hidden in a rebuild, though the job has since made it a string', async () => {
    const api = await startScheduler();
    await api.addController('one');
    const job = (type: string) => freestyle('echo "=$KEY"', typedParameters({ [type]: { KEY: '' } }));
    await api.saveJob('job', job('Password'));
    const first = await api.run('job', { parameters: { KEY: PASSWORD } });
    await api.saveJob('job', job('String'));
    const again = await rebuild(api, await rebuild(api, first));
    expect([again.parameters, saidIn(await api.log(again))]).toEqual([
      { KEY: '********' },
      ['*'.repeat(PASSWORD.length)],
    ]);
  });

  it('gets a string at once when its inline script no longer declares a password', async () => {
    const api = await startScheduler();
    await api.addController('one');
    const job = (type: string) => pipeline(`properties([parameters([${type}(name: 'KEY')])])`);
    await api.saveJob('job', job('password'));
    await api.run('job');
    await api.saveJob('job', job('string'));
    expect((await api.run('job', { parameters: { KEY: 'live' } })).parameters).toEqual({ KEY: 'live' });
  });

  it('is not sent if its Jenkinsfile, which says what is a password, cannot be fetched', async () => {
    const api = await startScheduler();
    const jenkins = await api.addController('one');
    await api.saveJob('job', scmPipeline('https://git.example.com/empty.git'));
    expect(await api.run('job', { parameters: { PW: 'hush' } })).toMatchObject({
      status: 'error',
      reason: expect.stringContaining('Jenkinsfile could not be fetched'),
    });
    expect(jenkins.triggers.map(({ job }) => job)).toEqual([expect.stringMatching(/^jsched-jenkinsfile-/)]);
  });
});

describe('a Jenkinsfile that declares parameters', () => {
  /** The job's `config.xml` has the parameters in `saved`, as that of an imported job has. */
  async function fleet(saved?: Parameters<typeof typedParameters>[0]) {
    const [api, { options, newRepository }] = [await startScheduler(), simulatedRepositories()];
    const { url, push } = await newRepository();
    const add = (name: string) => api.addController(name, { ...options, executors: 1 });
    const declare = (parameter: string) =>
      push({ Jenkinsfile: `properties([parameters([${parameter}])])\necho "=\${params.KEY}"` });
    await api.saveJob('job', scmPipeline(url, { extra: saved && typedParameters(saved) }));
    return { api, add, declare, jenkins: await add('one') };
  }

  it('gets a password as one, though a build that ran while it waited declared none', async () => {
    const { api, declare, jenkins } = await fleet();
    declare("password(name: 'KEY')");
    await api.run('job');
    declare("string(name: 'OTHER')");
    await api.post('/jobs/job/pause', {}).expect(204);
    const [, build] = [await api.submit('job'), await api.submit('job', { parameters: { KEY: PASSWORD } })];
    await api.post('/jobs/job/resume').expect(204);
    expect(await api.ended(build)).toMatchObject({ status: 'succeeded' });
    expect(await readOn(jenkins, '/job/job/3/api/json?tree=actions[parameters[name,value]]')).not.toContain(PASSWORD);
  });

  it('makes a password of what config.xml has as a string', async () => {
    const { api, declare } = await fleet({ String: { KEY: '' } });
    declare("password(name: 'KEY')");
    await api.run('job');
    const build = await api.run('job', { parameters: { KEY: PASSWORD } });
    expect(JSON.stringify([build, await api.log(build)])).not.toContain(PASSWORD);
  });

  it('is run again with a choice that config.xml lacks, also on a controller that is new to it', async () => {
    const { api, add, declare, jenkins } = await fleet({ Choice: { KEY: '<choices><string>old</string></choices>' } });
    declare("choice(name: 'KEY', choices: ['new', 'other'])");
    await api.run('job');
    const build = await api.run('job');
    await Promise.all([jenkins.crash(), add('two')]);
    const again = await rebuild(api, build);
    expect([again.parameters, saidIn(await api.log(again))]).toEqual([{ KEY: 'new' }, ['new']]);
  });

  it("is run again though one has the name of a variable of the fleet's number", async () => {
    const { api, declare } = await fleet();
    declare("string(name: 'BUILD_TAG', defaultValue: 'latest')");
    expect(await rebuild(api, await api.run('job'))).toMatchObject({ status: 'succeeded' });
  });
});
