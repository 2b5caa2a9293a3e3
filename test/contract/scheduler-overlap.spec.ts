import { OLDEST_VERSION } from '../../src/devtools/simulator';
import { byHand, readOn } from '../support/by-hand';
import { CONCURRENT, freestyle, typedParameters } from '../support/job-xml';
import { until } from '../support/until';
import { controller } from './one-controller';

jest.setTimeout(180_000);

const SLEEPER = freestyle('sleep $SECONDS_', CONCURRENT + typedParameters({ String: { SECONDS_: '' } }));

describe('builds of one job on one controller', () => {
  it("a run that ends kills no build whose fleet number is that run's own", async () => {
    const { api, jenkins, job, run } = await controller();
    // With the hook, a run's number is the fleet's.
    await api.put('/fleet', { loadHook: false }).expect(200);
    await until(async () => {
      const [{ features }] = (await api.read('/controllers')).items;
      return features.find(({ name }) => name === 'history').state === 'missing';
    });
    await api.saveJob(job, SLEEPER);
    await run({ SECONDS_: '0' });
    // From here on the controller counts one ahead of the fleet.
    await byHand(jenkins, `/job/${job}/buildWithParameters?delay=0sec&SECONDS_=0`);
    await until(async () => JSON.parse(await readOn(jenkins, `/job/${job}/api/json`)).lastCompletedBuild.number === 2);

    const short = await api.submit(job, { parameters: { SECONDS_: '4' } });
    const long = await run({ SECONDS_: '8' });
    expect(await api.read(`/builds/${short.id}`)).toMatchObject({ attempts: [{ execution: { number: long.number } }] });
    expect(long.status).toBe('succeeded');
  });

  it('without the shield, Jenkins does kill it', async () => {
    const { jenkins, job } = await controller();
    const names = { SECONDS_: '', BUILD_NUMBER: '', BUILD_ID: '', BUILD_TAG: '' };
    await byHand(
      jenkins,
      `/createItem?name=${job}`,
      freestyle('sleep $SECONDS_', CONCURRENT + typedParameters({ String: names })),
    );
    const runs = async () =>
      JSON.parse(await readOn(jenkins, `/job/${job}/api/json?tree=builds[result,building]`)).builds;
    await byHand(jenkins, `/job/${job}/buildWithParameters?delay=0sec&SECONDS_=4`);
    await until(async () => (await runs()).length === 1);
    const lookalike = `SECONDS_=600&BUILD_NUMBER=1&BUILD_ID=1&BUILD_TAG=jenkins-${job}-1`;
    await byHand(jenkins, `/job/${job}/buildWithParameters?delay=0sec&${lookalike}`);
    await until(async () => (await runs()).filter(({ building }) => !building).length === 2);
    expect((await runs()).map(({ result }) => result)).toEqual(['FAILURE', 'SUCCESS']);
  });

  it('the copy is not pushed again for what its first build adds to it', async () => {
    const { api, jenkins, job, run } = await controller();
    await api.saveJob(job, SLEEPER);
    await run({ SECONDS_: '0' });
    const first = await readOn(jenkins, `/job/${job}/config.xml`);
    const version = (await fetch(`${jenkins.url}/login`)).headers.get('x-jenkins');
    // The oldest version's first build adds nothing.
    expect(first.includes('<actions/>')).toBe(version !== OLDEST_VERSION);

    // A push would take that away until the build has ended.
    const { id } = await api.submit(job, { parameters: { SECONDS_: '600' } });
    await until(async () => (await api.read(`/builds/${id}`)).status === 'running');
    expect(await readOn(jenkins, `/job/${job}/config.xml`)).toBe(first);
    await api.post(`/builds/${id}/cancel`);
    await until(async () => (await api.read(`/builds/${id}`)).finishedAt);
  });
});
