import { randomUUID } from 'node:crypto';
import request from 'supertest';
import type { SimulatedJenkins } from '../../src/devtools/simulator';
import { FleetService } from '../../src/fleet/controllers/fleet.service';
import { Cli } from '../cli/jsched';
import { codesOf, findingsOf } from '../doctor/helpers';
import { has, pollEvery } from '../maintenance/helpers';
import { accessTo, Api, bodyOf, startJenkins } from '../support/api';
import { makeCertificates } from '../support/certificates';
import { temporaryFolder } from '../support/cleanup';
import { FOR_LONG, freestyle, sleeper } from '../support/job-xml';
import { freePort } from '../support/own-servers';
import { startRelay } from '../support/relay';
import { startScheduler } from '../support/scheduler';
import { eventually } from '../support/until';

async function tokenOf(api: Api, controllers?: number) {
  const made = bodyOf(await api.post('/tokens', { name: 'hooks', role: 'enrolment', controllers }), 201);
  return new Api(api.url, made.token);
}

/** What a hook sends. A build on that Jenkins can read all of it. */
async function hookOf(name: string, jenkins?: SimulatedJenkins) {
  jenkins ??= await startJenkins();
  return { jenkins, body: { ...accessTo(jenkins), name, key: randomUUID(), session: randomUUID(), executors: 2 } };
}

const enrol = async (token: Api, body: object) => bodyOf(await token.post('/hook/enrol', body));
const isApproved = async (api: Api, name: string) => (await api.read(`/controllers/${name}`)).approved;
const alertsAre = (api: Api, expected: object[]) =>
  eventually(async () =>
    expect((await api.read('/alerts?state=open&kind=controller.unapproved')).items).toMatchObject(expected),
  );

describe('an enrolment token', () => {
  it('admits one controller, and the next gets no build until it is approved', async () => {
    const api = await startScheduler();
    const [token, one, rogue] = await Promise.all([tokenOf(api), hookOf('one'), hookOf('rogue')]);
    expect(await enrol(token, one.body)).toEqual({ name: 'one', note: null });
    expect(await enrol(token, rogue.body)).toEqual({ name: 'rogue', note: has('approval') });
    expect(await enrol(token, one.body)).toEqual({ name: 'one', note: null });
    expect(await enrol(token, rogue.body)).toMatchObject({ note: has('approval') });
    await alertsAre(api, [{ title: has('"rogue"'), detail: has(rogue.jenkins.url) }]);
    expect(await codesOf('trust', api.environment)).toEqual(['warning awaiting_approval']);

    bodyOf(await api.post('/controllers/one/drain'));
    await api.saveJob('app', freestyle('true'));
    const build = await api.waitsFor(await api.submit('app'), 'drained');
    expect(rogue.jenkins.triggers).toEqual([]);
    await api.post('/controllers/rogue/approve', { url: one.jenkins.url }).expect(409);
    bodyOf(await api.post('/controllers/rogue/approve', { url: rogue.jenkins.url }));
    expect(await api.ended(build)).toMatchObject({ attempts: [{ controller: 'rogue' }] });
    await alertsAre(api, []);
  });

  it('admits its number of those that come at once, by either route, and the doctor names it until then', async () => {
    const api = await startScheduler();
    const cli = await Cli.of(api);
    const token = new Api(api.url, (await cli.json('tokens create rack --role enrolment --controllers 2')).token);
    expect(await findingsOf('trust', api.environment)).toMatchObject([
      { code: 'unused_admissions', message: has('"rack" admits 2 more controllers') },
    ]);
    const hooks = await Promise.all(['a', 'b', 'c'].map((name) => hookOf(name)));
    await Promise.all([
      ...hooks.map(({ body }) => enrol(token, body)),
      ...['d', 'e', 'f'].map((name) => token.addController(name)),
    ]);
    const { items } = await api.read('/controllers');
    expect([items.length, items.filter(({ approved }) => approved).length]).toEqual([6, 2]);
    expect((await api.read('/tokens')).items).toMatchObject([{ controllers: 2, admitted: 2 }]);
    expect(await codesOf('trust', api.environment)).toEqual(['warning awaiting_approval']);
    await api.post('/tokens', { name: 'reader', role: 'viewer', controllers: 1 }).expect(400);
  });

  it('is used up by a controller that an operator registered, and by one that is given it while it runs', async () => {
    const api = await startScheduler();
    const [first, second] = [await tokenOf(api), await tokenOf(api)];
    const { body } = await hookOf('one', await api.addController('one'));
    await enrol(first, body);
    await second.post('/hook/events', { name: 'one', key: body.key, session: 'any', event: 'started' }).expect(204);
    for (const [name, token] of Object.entries({ a: first, b: second })) {
      await token.addController(name);
      expect(await isApproved(api, name)).toBe(false);
    }
  });

  it('with admissions to spare lets in no controller that was removed, or that chooses or inherits tenants', async () => {
    const api = await startScheduler();
    const [token, removed, kept] = await Promise.all([tokenOf(api, 100), hookOf('removed'), hookOf('kept')]);
    for (const { body } of [removed, kept]) await enrol(token, body);
    await api.delete('/controllers/removed').expect(204);
    expect(await enrol(token, removed.body)).toMatchObject({ note: has('approval') });

    const chooser = await token.put('/controllers/chooser', { ...accessTo(await startJenkins()), tenants: ['bank'] });
    expect(bodyOf(chooser)).toMatchObject({ approved: false });

    const newHome = () => enrol(token, { ...kept.body, key: randomUUID() });
    expect(await newHome()).toMatchObject({ note: null });
    bodyOf(await api.put('/controllers/kept', { url: kept.jenkins.url, username: 'admin', tenants: ['bank'] }));
    expect(await newHome()).toMatchObject({ note: has('approval') });
  });

  it('changes the authority that vouches for a controller only with an approval', async () => {
    const api = await startScheduler();
    const token = await tokenOf(api, 100);
    const { pem } = await makeCertificates(await temporaryFolder());
    const access = accessTo(await token.addController('one'));
    expect(bodyOf(await token.put('/controllers/one', access))).toMatchObject({ approved: true });
    const changed = await token.put('/controllers/one', { ...access, caCertificate: pem('stranger.crt') });
    expect(bodyOf(changed)).toMatchObject({ approved: false });
  });

  it('that is used up adds no more than 100 that wait', async () => {
    const api = await startScheduler();
    const [token, port] = [await tokenOf(api, 0), await freePort()];
    const add = (index: number) =>
      token.put(`/controllers/c${index}`, accessTo({ url: `http://127.0.0.1:${port}/${index}`, token: 'any' }));
    for (let index = 0; index < 100; index++) await add(index).expect(200);
    expect((await add(100).expect(409)).body.code).toBe('too_many_waiting');
  });

  it("can't hold reruns back with controllers that wait, and fall silent together", async () => {
    pollEvery(100);
    const api = await startScheduler({ JSCHED_DOWN_AFTER_MS: '1000' });
    const token = await tokenOf(api, 0);
    const relays = [];
    for (const [name, by] of Object.entries({ one: api, a: token, b: token, c: token })) {
      const jenkins = await startJenkins();
      relays.push(await startRelay(jenkins.url));
      bodyOf(await by.put(`/controllers/${name}`, { ...accessTo(jenkins), url: relays.at(-1).url }));
    }
    await api.saveJob('app', sleeper());
    const build = await api.running(await api.submit('app', FOR_LONG));
    await api.addController('two');
    for (const relay of relays) relay.set('frozen');
    await api.reaches(build, { attempts: [{ controller: 'one' }, { controller: 'two' }] });
    expect((await api.read('/alerts?kind=fleet.braked')).items).toEqual([]);
  });

  it('changes no answer about plugins or readiness by a controller that waits', async () => {
    const api = await startScheduler();
    await api.addController('one', { plugins: ['lint'], pluginVersions: { lint: '2' } });
    const options = { plugins: ['lint', 'other'], pluginVersions: { lint: '1' }, capabilities: { labels: ['gpu'] } };
    await (await tokenOf(api, 0)).addController('waits', options);
    const { body } = await request(api.url).get('/jenkins/pluginManager/api/json?depth=1').auth('any', api.token);
    expect(body.plugins).toMatchObject([{ shortName: 'lint', version: '2' }]);
    await api.saveJob('app', freestyle('true'), { requires: { labels: 'gpu' } });
    expect((await api.read('/jobs/app/readiness')).controllers).toMatchObject([{ matches: false }, { matches: false }]);
  });

  it('that is used up lets no new home take an old name', async () => {
    const api = await startScheduler();
    const [token, { body }] = await Promise.all([tokenOf(api), hookOf('one')]);
    await enrol(token, body);
    expect(await enrol(token, { ...body, key: randomUUID() })).toMatchObject({ note: has('approval') });
  });
});

describe("a hook's key", () => {
  it('moves no name to another address, whether or not its controller answers', async () => {
    pollEvery(100);
    const api = await startScheduler({ JSCHED_DOWN_AFTER_MS: '1000' });
    const [token, { jenkins, body }, rogue] = await Promise.all([tokenOf(api, 100), hookOf('one'), startJenkins()]);
    await enrol(token, body);
    const asked = [];
    rogue.onRequest = ({ path }) => asked.push(path);
    const theft = { ...body, url: rogue.url };
    await token.post('/hook/enrol', theft).expect(403);
    const { session } = await api.app.get(FleetService).readByName('one');
    expect(await enrol(token, { ...theft, session })).toMatchObject({ note: has('until an operator approves') });
    await enrol(token, body);
    expect(await api.read('/controllers/one')).toMatchObject({ url: jenkins.url, proposedUrl: null, approved: true });

    await jenkins.crash();
    await api.controllerIs('one', { state: 'down' });
    expect((await token.post('/hook/enrol', theft).expect(403)).body.code).toBe('not_approved');
    await alertsAre(api, [{ title: has('another address'), detail: has(rogue.url) }]);
    expect(bodyOf(await api.post('/controllers/one/approve'))).toMatchObject({
      url: jenkins.url,
      proposedUrl: rogue.url,
    });
    expect(asked).toEqual([]);
  });

  it('proposes the address that an operator then approves', async () => {
    const api = await startScheduler();
    const [token, { jenkins, body }, cli] = await Promise.all([tokenOf(api), hookOf('one'), Cli.of(api)]);
    await enrol(token, body);
    const url = new URL((await startRelay(jenkins.url)).url).origin;
    await enrol(token, { ...body, url, session: (await api.app.get(FleetService).readByName('one')).session });
    expect(await cli.text('controllers list')).toContain(`its move to ${url} awaits approval`);
    await cli.text(`controllers approve one --url ${url}`);
    await api.controllerIs('one', { url, proposedUrl: null, state: 'up', hook: true });
    await api.saveJob('app', freestyle('true'));
    expect(await api.run('app')).toMatchObject({ status: 'succeeded' });
  });
});
