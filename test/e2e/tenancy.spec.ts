import { FIGURES } from '../../src/insight/reports/reports.dto';
import { freestyle, pipeline, typedParameters } from '../support/job-xml';
import { startReceiver } from '../support/receiver';
import { startScheduler } from '../support/scheduler';
import { until } from '../support/until';

interface Operation {
  id: string;
  method: string;
  path: string;
  access: string;
}

async function operationsOf({ url }): Promise<Operation[]> {
  const { paths } = await (await fetch(`${url}/docs-json`)).json();
  return Object.entries(paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, it]) => ({ id: it.operationId, method, path, access: it['x-access'] })),
  );
}

/** Everything that the owner has carries this word. */
const PRIVATE = 'ownersonly';

const BODIES = {
  'job.save': { configXml: freestyle('true') },
  'job.plan': { configXml: freestyle('true') },
  'job.switchTriggers': { on: false },
  'import.save': { configXml: freestyle('true'), source: 'https://old.example' },
  'import.plan': { configXml: freestyle('true'), source: 'https://old.example' },
  'import.stage': { stage: 'leaving' },
  'job.rename': { name: 'renamed' },
  'job.rollback': { version: 1 },
  'build.submit': { job: PRIVATE },
  'build.cancelMany': { all: true, status: ['queued', 'starting', 'running'] },
  'build.prioritize': { priority: 1 },
  'build.settle': { as: 'lost' },
  'held.release': { all: true },
  'held.cancel': { all: true },
  'token.create': { name: 'new', role: 'viewer' },
  'webhook.save': { url: 'http://127.0.0.1:9/', jobs: ['none'] },
  'webhook.plan': { url: 'http://127.0.0.1:9/', jobs: ['none'] },
  ...Object.fromEntries(['resource.save', 'resource.plan', 'throttle.save', 'throttle.plan'].map((id) => [id, {}])),
  'lock.free': {},
};

/** Each tenant has its own names of these. */
const OWN_NAMES = ['webhook', 'resource', 'throttle'];
const SAVES_OWN = OWN_NAMES.map((kind) => `${kind}.save`);

/** What another tenant's admin gets where it isn't 404. A route that is added must be listed here, or give 404. */
const OTHERWISE = {
  'job.save': 409,
  'job.plan': 409,
  'import.save': 409,
  'import.plan': 409,
  'token.create': 201,
  // Its own lock of that name is free.
  'lock.free': 409,
  // It names nothing of anyone's, and is sent no file here.
  'upload.create': 400,
  // The fleet is shared.
  ...Object.fromEntries(
    [
      ...SAVES_OWN,
      ...OWN_NAMES.map((kind) => `${kind}.plan`),
      'callback-secret.rotate',
      'push-secret.get',
      'push-secret.set',
      'caller.get',
      'queue.get',
      'standby.get',
      'time-zone.get',
      'upload.limit',
      'queue.lanes',
      'queue.pauses',
      'held.list',
      'held.release',
      'held.cancel',
      'scheduling.get',
      'plugin.list',
      'pool.list',
      'build.cancelMany',
      'controller.get',
      ...Object.keys(FIGURES).map((name) => `report.${name}`),
      ...['slots', 'jobs', 'builds'].map((view) => `dashboard.${view}`),
    ]
      .concat(
        ['controller', 'job', 'build', 'token', 'delivery', 'audit', 'import', 'lock', ...OWN_NAMES].map(
          (kind) => `${kind}.list`,
        ),
      )
      .map((id) => [id, 200]),
  ),
};

describe('every route in the OpenAPI document', () => {
  it("hides a tenant's things from another, and leaves them as they are", async () => {
    const [api, receiver] = await Promise.all([startScheduler(), startReceiver()]);
    await api.addController('one');
    const [owner, other] = [await api.as(PRIVATE, 'admin'), await api.as('other', 'admin')];
    await owner.put(`/webhooks/${PRIVATE}`, { url: `${receiver.url}/${PRIVATE}` }).expect(200);
    const script = `node { writeFile file: 'a.txt', text: '${PRIVATE}'; archiveArtifacts 'a.txt' }\nlock('${PRIVATE}') { input id: 'Go', message: '${PRIVATE}' }`;
    await owner.put(`/resources/${PRIVATE}`, { description: PRIVATE }).expect(200);
    await owner.put(`/throttles/${PRIVATE}`, { maxTotal: 1 }).expect(200);
    const configXml = pipeline(script, typedParameters({ File: { ZIP: '' } }));
    await owner.put(`/imports/${PRIVATE}`, { configXml, source: PRIVATE }).expect(200);
    const upload = await owner.post('/uploads?name=a').type('application/octet-stream').send(Buffer.from(PRIVATE));
    const build = await owner.submit(PRIVATE, { files: { ZIP: upload.body.id } });
    await owner.submit(PRIVATE, { requires: { labels: PRIVATE } });
    await until(async () => (await owner.read(`/builds/${build.id}/inputs`)).items[0]);
    await owner.post(`/jobs/${PRIVATE}/pause`, { reason: PRIVATE }).expect(204);
    const delivery = await until(async () => (await owner.read('/deliveries?status=delivered')).items[0]);
    const ids = { builds: build.id, deliveries: delivery.id, tokens: (await owner.read('/me')).tokenId };
    const fill = (path: string) =>
      path.replace('/api/v1', '').replace(/{(\w+)}/g, (_, name) => {
        const kind = path.split('/')[3];
        return {
          id: ids[kind],
          name: kind === 'controllers' ? 'one' : PRIVATE,
          version: 1,
          path: 'a.txt',
          input: 'Go',
          parameter: 'ZIP',
          sha256: '0'.repeat(64),
        }[name];
      });
    const lists = [
      '/jobs',
      '/imports',
      '/builds',
      '/tokens',
      '/webhooks',
      '/deliveries',
      '/audit',
      '/queue/pauses',
      '/resources',
      '/throttles',
      '/locks',
      `/builds/${build.id}/inputs`,
    ];
    const before = await Promise.all(lists.map(owner.read));

    const operations = (await operationsOf(api)).filter(({ access }) => access !== 'open');
    const [got, wanted] = [{}, {}];
    for (const { id, method, path, access } of operations) {
      const ofFleet = ['operator', 'scraper', 'enrolment', 'hook'].includes(access);
      // The owner reaches the same address, so a 404 is not for a wrong one.
      // Pools are the fleet's, and there is none without Kubernetes: test/pools has what a tenant sees of one.
      if (method === 'get' && !ofFleet && id !== 'pool.get') await owner.get(fill(path)).expect(200);
      const answer = await other.send(method, fill(path), BODIES[id]);
      got[id] = { status: answer.status, leaks: answer.ok && !SAVES_OWN.includes(id) && answer.text.includes(PRIVATE) };
      wanted[id] = { status: ofFleet ? 403 : (OTHERWISE[id] ?? 404), leaks: false };
      if (SAVES_OWN.includes(id)) await other.delete(fill(path)).expect(204);
      await other.send(method, fill(path), BODIES[id]).set('x-tenant', PRIVATE).expect(403);
    }
    expect(got).toEqual({ ...wanted, 'audit.list': { status: 200, leaks: expect.any(Boolean) } });
    expect((await other.read('/audit')).items.filter(({ tenant }) => tenant !== 'other')).toEqual([]);
    expect(await other.read('/queue')).toEqual({ hot: 0, spilled: 0, lanes: 0 });
    expect(await Promise.all(lists.map(owner.read))).toEqual(before);
    expect(operations.length).toBeGreaterThan(50);
  });

  it('needs a token, and the role that it states', async () => {
    const api = await startScheduler();
    const allowed = {
      viewer: ['token', 'scraper', 'viewer'],
      submitter: ['token', 'viewer', 'submitter'],
      enrolment: ['token', 'enrolment', 'hook'],
    };
    const operations = await operationsOf(api);
    expect(operations.filter(({ access }) => access === 'open').map(({ path }) => path)).toEqual([
      '/health/live',
      '/health/ready',
      '/api/v1/pushes/{tenant}',
    ]);
    expect(operations.filter(({ method, access }) => method !== 'get' && ['viewer', 'token'].includes(access))).toEqual(
      [],
    );
    const guarded = operations
      .filter(({ access }) => access !== 'open')
      .map((it) => ({ ...it, path: it.path.replace(/{\w+}/g, '999') }));
    for (const { method, path } of guarded) expect((await fetch(api.url + path, { method })).status).toBe(401);
    for (const [role, accesses] of Object.entries(allowed)) {
      const caller = await api.as('default', role);
      for (const { id, method, path, access } of guarded) {
        const { status } = await caller.send(method, path.replace('/api/v1', ''));
        expect([role, id, status === 403, status >= 500]).toEqual([role, id, !accesses.includes(access), false]);
      }
    }
  });
});
