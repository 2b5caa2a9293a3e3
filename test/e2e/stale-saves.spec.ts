import { Cli } from '../cli/jsched';
import { accessTo, type Api, bodyOf, startJenkins } from '../support/api';
import { startInterceptingProxy } from '../support/intercepting-proxy';
import { startScheduler } from '../support/scheduler';

const saveIf = (api: Api, path: string, body: object, etag: string) => api.put(path, body).set('if-match', `"${etag}"`);

it('keeps the fields of a tenant that a save leaves out', async () => {
  const api = await startScheduler();
  const settings = { disabled: true, shared: true, weight: 3, maxRunning: 5, onLoss: 'never' };
  bodyOf(await api.put('/tenants/bank', settings));
  expect(bodyOf(await api.put('/tenants/bank', { description: 'new' }))).toMatchObject(settings);
  expect(bodyOf(await api.put('/tenants/bank', { maxRunning: null }))).toMatchObject({ weight: 3, maxRunning: null });
  await api.put('/tenants/bank', {}).set('if-none-match', '*').expect(412);
});

it('takes only one of the saves that were made from the same reading', async () => {
  const [api, jenkins] = await Promise.all([startScheduler(), startJenkins()]);
  const bodies = {
    '/tenants/bank': (weight: number) => ({ weight }),
    '/scheduling': (warmUp: number) => ({ warmUp }),
    '/controllers/one': (index: number) => ({ ...accessTo(jenkins), capabilities: { labels: [`l${index}`] } }),
  };
  for (const [path, bodyFor] of Object.entries(bodies)) {
    const { etag } = bodyOf(await api.put(path, bodyFor(1)));
    const answers = await Promise.all([2, 3, 4, 5].map((index) => saveIf(api, path, bodyFor(index), etag)));
    expect([path, answers.map(({ status }) => status).sort((a, b) => a - b)]).toEqual([path, [200, 412, 412, 412]]);
    expect((await api.read(path)).etag).toBe(answers.find(({ ok }) => ok).body.etag);
  }
  bodyOf(await api.put('/scheduling', await api.read('/scheduling')));
});

describe('the command line', () => {
  it('keeps a change that someone makes between its reading and its saving', async () => {
    const api = await startScheduler();
    const jenkins = await api.addController('one');
    const meanwhile = new Map<string, object>([
      ['/scheduling', { priority: 2 }],
      ['/controllers/one', { ...accessTo(jenkins), capabilities: { languages: ['go'] } }],
      ['/tenants/bank', { disabled: true, maxRunning: 5 }],
    ]);
    const url = await startInterceptingProxy(api.url, async (method, address) => {
      const path = address.replace('/api/v1', '');
      const body = method === 'PUT' && meanwhile.get(path);
      if (body && meanwhile.delete(path)) bodyOf(await api.put(path, body));
    });
    const cli = await Cli.of({ url, token: api.token });
    const commands = [
      'scheduling save --warm-up 3',
      'controllers register one --label arm',
      'tenants save bank --weight 2',
    ];
    expect(await Promise.all(commands.map((command) => cli.json(command)))).toMatchObject([
      { priority: 2, warmUp: 3 },
      { stated: { languages: ['go'], labels: ['arm'] } },
      { disabled: true, maxRunning: 5, weight: 2 },
    ]);
  });

  it('applies the defaults of what a file omits, but neither enables a tenant nor changes its sharing', async () => {
    const api = await startScheduler();
    const cli = await Cli.of(api);
    bodyOf(await api.put('/tenants/bank', { disabled: true, shared: true, weight: 3, onLoss: 'never' }));
    await cli.write({ 'all.yaml': 'tenants:\n  - name: bank\n  - name: shop\n  - { name: web, shared: yes }\n' });
    await cli.text('apply -f all.yaml');
    expect((await api.read('/tenants')).items).toMatchObject([
      { name: 'bank', disabled: true, shared: true, weight: 1, onLoss: null },
      { name: 'default' },
      { name: 'shop', disabled: false, shared: false },
      { name: 'web', shared: true },
    ]);
  });
});
