import { bodyOf } from '../support/api';
import { byHand, readOn } from '../support/by-hand';
import { freestyle, parameters, pipeline } from '../support/job-xml';
import { until } from '../support/until';
import { controller } from './one-controller';

/** The scripts in groovy/ on JENKINS_URL, whose user must be an administrator, or what the simulator plays of them. */
jest.setTimeout(180_000);

const WRITE = 'echo data > file';

describe('the script console', () => {
  it('shows free space, and that a credential and an installation are missing', async () => {
    const { api, job } = await controller();
    const { disk, warnings } = await api.read('/controllers/one');
    expect([disk.free > 0, disk.free <= disk.total, warnings]).toEqual([true, true, []]);
    await api.saveJob(job, pipeline(`node { tool '${job}'; git url: 'u', credentialsId: '${job}' }`));
    expect((await api.read(`/jobs/${job}/readiness`)).controllers).toMatchObject([
      { ready: false, lacks: { credentials: [job], installations: [{ name: job }] }, unchecked: [] },
    ]);
  });

  it('cleans what is ours and idle, beside a build that runs', async () => {
    const { api, jenkins, job: folder, run } = await controller();
    const jobs = {
      "构建 'free'": freestyle(WRITE),
      pipeline: pipeline(`node { sh '${WRITE}' }`),
      deleted: pipeline(`node { sh '${WRITE}' }`),
      busy: freestyle(`${WRITE}; echo written; sleep $T`, parameters('T')),
    };
    for (const [name, xml] of Object.entries(jobs)) await api.saveJob(`${folder}/${name}`, xml);
    for (const name of ["构建 'free'", 'pipeline', 'pipeline', 'deleted']) await run({}, `${folder}/${name}`);
    await api.delete(`/jobs/${folder}%2Fdeleted`).expect(204);
    const on = (name: string, rest: string) => `/job/${folder}/job/${encodeURIComponent(name)}/${rest}`;
    const copied = await readOn(jenkins, on("构建 'free'", 'config.xml'));
    await byHand(jenkins, `/job/${folder}/createItem?name=foreign`, copied);
    await byHand(jenkins, on('foreign', 'buildWithParameters?delay=0sec'));
    const files = [
      on("构建 'free'", 'ws/file'),
      on('pipeline', '2/execution/node/3/ws/file'),
      on('foreign', 'ws/file'),
      on('busy', 'ws/file'),
    ];
    const filesExist = () => Promise.all(files.map(async (path) => (await readOn(jenkins, path)) === 'data\n'));
    const busy = await api.submit(`${folder}/busy`, { parameters: { T: 3000 } });
    await until(async () => (await filesExist()).every(Boolean));

    async function clean(dryRun: boolean) {
      const { id } = bodyOf(await api.post('/operations/clean', { all: true, dryRun }), 202);
      await until(async () => (await api.read(`/operations/${id}`)).finishedAt);
      const { cleaned } = (await api.read(`/operations/${id}`)).steps[0];
      return new Set(cleaned.map(({ what, job, spared }) => spared ?? `${what} of ${job.slice(folder.length + 1)}`));
    }
    await api.put('/fleet', { keepWorkspaces: '1s', keepExecutions: '1s' }).expect(200);
    const all = new Set([
      "workspace of 构建 'free'",
      'workspace of pipeline',
      'executions of pipeline',
      'copy of deleted',
    ]);
    await until(async () => (await clean(true)).size === all.size);
    expect([await clean(true), await filesExist()]).toEqual([all, [true, true, true, true]]);
    expect([await clean(false), await filesExist()]).toEqual([all, [false, false, true, true]]);
    expect(JSON.parse(await readOn(jenkins, on('pipeline', 'api/json?tree=builds[number]'))).builds).toMatchObject([
      { number: 2 },
    ]);
    expect(await api.cancel(busy)).toMatchObject({ status: 'aborted' });
  });
});
