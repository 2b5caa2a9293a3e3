import { PARAMETER_STORIES } from '../stories/parameters';
import { scmPipeline, simulatedRepositories } from '../stories/repositories';
import { freestyle, typedParameters } from '../support/job-xml';
import { startScheduler } from '../support/scheduler';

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
