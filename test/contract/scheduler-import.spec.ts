import { Cli } from '../cli/jsched';
import { FOLDER, jenkinsUser, timer } from '../import/setup';
import { freestyle, pipeline } from '../support/job-xml';
import { until } from '../support/until';
import { controller } from './one-controller';

/** Moves the jobs of JENKINS_URL, whose user must be an administrator, or those of the simulator. */
jest.setTimeout(300_000);

const SCRIPT = 'echo "=$BUILD_NUMBER" >> numbers; cat numbers';

async function team() {
  const { api, jenkins, job: folder, run } = await controller();
  const source = jenkinsUser(jenkins);
  const names = [`${folder}/构建 free`, `${folder}/inner/flow`];
  await source.create({
    [folder]: FOLDER,
    [names[0]]: freestyle(SCRIPT, `<description>Ours &amp; old</description>${timer('H 3 1 1 *')}`),
    [`${folder}/inner`]: FOLDER,
    [names[1]]: pipeline(`node { sh '${SCRIPT}' }`),
  });
  for (const name of names) await source.build(name);
  // An older Jenkins gives a file back as it was posted, until it saves the job itself.
  for (const name of names) for (const action of ['disable', 'enable']) await source.post(name, action);
  const configs = () => Promise.all(names.map(source.config));
  const cli = (await Cli.of(api)).with(source.environment);
  return { api, source, folder, names, run, cli, configs, originals: await configs() };
}

it('adopts jobs with their numbers, history and workspaces, and gives the originals back', async () => {
  const { api, source, folder, names, run, cli, configs, originals } = await team();
  await cli.text(`cutover ${folder} --adopt one`);
  for (const name of names) {
    expect((await api.read(`/jobs/${encodeURIComponent(name)}/workspaces`)).items).toMatchObject([
      { controller: 'one' },
    ]);
    // It takes a number and never runs.
    await api.cancel(await api.submit(name, { requires: { labels: 'nowhere' } }));
    expect(await run({}, name)).toMatchObject({ status: 'succeeded', said: ['1', '3'] });
  }
  expect((await configs()).join()).not.toContain('TimerTrigger');

  await cli.text(`cutover ${folder} --undo`);
  expect(await configs()).toEqual(originals);
  for (const name of names) {
    expect(await source.build(name)).toBe(4);
    expect((await source.json(name, 'builds[number]')).builds.map(({ number }) => number)).toEqual([4, 3, 1]);
  }
});

it('leaves a released controller with the jobs that it had, in use', async () => {
  const { api, source, folder, names, run, cli, configs, originals } = await team();
  await cli.text(`cutover ${folder} --adopt one`);
  for (const name of names) await run({}, name);
  await cli.text('controllers release one --enable');
  expect(await configs()).toEqual(originals);
  expect((await api.read('/jobs')).items).toMatchObject([{ triggers: false }, { triggers: false }]);
  for (const name of names) expect(await source.build(name)).toBe(3);
});

it('waits for a Pipeline that holds no executor, and for one in the queue', async () => {
  const { api, source, folder, cli } = await team();
  const [asks, later] = [`${folder}/asks`, `${folder}/later`];
  await source.create({ [asks]: pipeline("input id: 'Go', message: 'Go?'"), [later]: pipeline('echo "late"') });
  await source.build(asks, { building: true });
  await source.post(later, 'build?delay=3000sec');
  const { printed, ended } = cli.start(`cutover ${asks} ${later} --adopt one`);
  await until(() => printed.stderr.includes(`Waiting: ${asks} runs, ${later} has a build in the queue.`));
  await until(() => source.post(asks, '1/input/Go/proceedEmpty').then(() => true));
  await source.post(later, 'build?delay=0sec');
  expect(await ended).toMatchObject({ code: 0 });
  expect((await api.read('/jobs')).items).toMatchObject([{ nextBuildNumber: 2 }, { nextBuildNumber: 2 }]);
});
