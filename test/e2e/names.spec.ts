import { lookup } from 'node:dns/promises';
import { NameLookup } from '../../src/platform/network/name-lookup';
import { accessTo, bodyOf, startJenkins } from '../support/api';
import { freestyle } from '../support/job-xml';
import { startNameServer } from '../support/name-server';
import { startReceiver } from '../support/receiver';
import { startScheduler } from '../support/scheduler';
import { ids } from '../support/scheduling-scenario';
import { until } from '../support/until';

const KUBERNETES = 'search ci.svc.cluster.test svc.cluster.test\noptions edns0 ndots:5';
const RECORDS = {
  'hooks.ci.svc.cluster.test': ['127.0.0.2'],
  'hooks.other.svc.cluster.test': ['127.0.0.3'],
  'hooks.other': ['127.0.0.4'],
  'both.test': ['::1', '127.0.0.5'],
  web: ['127.0.0.6'],
};

async function lookupWith(files = {}) {
  const server = await startNameServer(RECORDS, files);
  return { server, names: Object.assign(new NameLookup(), { sources: server.sources }) };
}

describe('a name that a tenant gives', () => {
  it.each([
    ['hooks', { resolver: KUBERNETES }, ['127.0.0.2']],
    ['hooks.other', { resolver: KUBERNETES }, ['127.0.0.3']],
    ['hooks.other.', { resolver: KUBERNETES }, ['127.0.0.4']],
    ['hooks.other', { resolver: 'search svc.cluster.test' }, ['127.0.0.4']],
    ['hooks.ci', { resolver: 'domain svc.cluster.test' }, ['127.0.0.2']],
    ['both.test', { resolver: KUBERNETES }, ['127.0.0.5', '::1']],
    ['web', { resolver: 'search silent.test\noptions ndots:0' }, ['127.0.0.6']],
    ['Web', { hosts: '# 127.0.0.7 web\n127.0.0.8\tmain WEB # ours\n::1 web' }, ['127.0.0.8', '::1']],
    ['app.localhost', {}, ['127.0.0.1']],
    ['[::1]', {}, ['::1']],
  ])('%s, with %j, is at %j', async (host, files, addresses) => {
    const { names } = await lookupWith(files);
    expect((await names.addressesOf('a', host)).map(({ address }) => address)).toEqual(addresses);
  });

  it('is called unknown when no search domain has it', async () => {
    const { names, server } = await lookupWith({ resolver: KUBERNETES });
    await expect(names.addressesOf('a', 'none')).rejects.toThrow('the name none is not known');
    expect([...server.asked]).toEqual(['none.ci.svc.cluster.test', 'none.svc.cluster.test', 'none']);
  });

  it("holds up neither the system's look-ups nor another tenant's while its server is silent", async () => {
    const { names, server } = await lookupWith();
    const failures = [];
    for (const id of ids(1, 40)) names.addressesOf('a', `${id}.silent.test`).catch((error) => failures.push(error));
    await until(() => server.asked.size >= 32);
    expect(await names.addressesOf('b', 'web')).toMatchObject([{ address: '127.0.0.6' }]);
    expect(await lookup('localhost', { family: 4 })).toMatchObject({ address: '127.0.0.1' });
    expect([failures, server.asked.size]).toEqual([[], 33]);
    expect(await until(() => failures[0])).toMatchObject({
      message: expect.stringContaining('no name server answers'),
    });
  });
});

describe('an instance', () => {
  async function stage() {
    const server = await startNameServer({ 'near.test': ['127.0.0.1'], 'private.test': ['127.0.0.9'] });
    const api = await startScheduler();
    api.app.get(NameLookup).sources = server.sources;
    return { api, server };
  }
  const named = (url: string, host = 'near.test') => url.replace('127.0.0.1', host);

  it('calls a tenant back by name, beside another whose names get no answer', async () => {
    const [{ api, server }, receiver] = await Promise.all([stage(), startReceiver()]);
    const other = await api.as('other', 'admin');
    await api.saveJob('job', freestyle('true'));
    await other.saveJob('theirs', freestyle('true'));
    await Promise.all(
      ids(1, 40).map((id) => other.submit('theirs', { callbackUrl: named(receiver.url, `${id}.silent.test`) })),
    );
    const asked = jest.spyOn(api.app.get(NameLookup), 'addressesOf');
    bodyOf(await other.post('/builds/cancel', { all: true }));
    await api.cancel(await api.submit('job', { callbackUrl: named(receiver.url) }));
    await until(() => receiver.messages.length > 0);
    const owners = asked.mock.calls.map(([owner, name]) => `${owner}: ${name.replace(/^\d+\./, '')}`);
    expect(new Set(owners)).toEqual(new Set(['tenant other: silent.test', 'tenant default: near.test']));
    expect(server.asked).toContain('1.silent.test');
    expect(api.logs.filter(({ msg, buildId }) => msg === 'a webhook was not delivered' && buildId > 40)).toEqual([]);
  });

  it('refuses a name that leads to a private address, when it is given and when it is used', async () => {
    const [{ api, server }, receiver] = await Promise.all([stage(), startReceiver()]);
    await api.saveJob('job', freestyle('true'));
    const refused = await api.post('/builds', { job: 'job', callbackUrl: named(receiver.url, 'private.test') });
    expect([refused.status, refused.body.code]).toEqual([400, 'address_not_allowed']);
    const build = await api.submit('job', { callbackUrl: named(receiver.url, 'later.test') });
    server.records['later.test'] = ['127.0.0.9'];
    await api.cancel(build);
    await until(() => api.logs.some(({ cause }) => cause?.includes('the private address 127.0.0.9')));
    expect(receiver.messages).toEqual([]);
  });

  it('looks up the name of a controller that enrols in the same way', async () => {
    const [{ api }, jenkins] = await Promise.all([stage(), startJenkins()]);
    const enroller = await api.as('default', 'enrolment');
    bodyOf(await enroller.put('/controllers/one', { ...accessTo(jenkins), url: named(jenkins.url) }));
    expect(await api.controllerIs('one', { state: 'up' })).toMatchObject({ url: named(jenkins.url) });
  });
});
