import { Api } from '../support/api';
import { onCleanup } from '../support/cleanup';
import { until } from '../support/until';
import { Cli } from './jsched';

describe('jsched demo', () => {
  it('has a labelled history and a busy fleet, whose builds move when a controller is killed', async () => {
    const cli = await Cli.of({ url: '', token: '' });
    const { child, printed, ended } = cli.with({ PATH: process.env.PATH }).start('demo');
    onCleanup(() => child.kill('SIGINT') && ended);
    const [, url, token] = await until(() => /Dashboard +(\S+)\/#token=(\w+)/.exec(printed.stdout), 90_000);
    const api = new Api(url, token);
    expect(await api.read('/me')).toMatchObject({ demo: true });
    expect((await api.read('/reports/slowing')).items[0]).toMatchObject({ job: 'shop/backend' });
    expect(await api.log((await api.read('/builds?job=engine&number=1')).items[0])).toContain('simulated history');

    const build = await until(async () => (await api.read('/builds?status=running&job=engine')).items[0]);
    const [{ controller }] = build.attempts;
    await api.post(`/demo/controllers/${controller}/kill`).expect(204);
    expect((await api.read('/demo')).controllers).toContainEqual({ name: controller, running: false });
    await until(async () => (await api.read(`/builds/${build.id}`)).attempts[0].status === 'lost');
    await api.post(`/demo/controllers/${controller}/start`).expect(204);
    await api.controllerIs(controller, { state: 'up' });

    child.kill('SIGINT');
    expect(await ended).toMatchObject({ code: 0, stderr: '', stdout: expect.not.stringContaining('"level":"error"') });
  });
});
