import { FOR_LONG, freestyle, parameters, sleeper } from '../support/job-xml';
import { expectRefusal, Remote, remoteOf, setup } from './remote';

const TOKENED = freestyle('true', `<authToken>open sesame</authToken>${parameters('A')}`);

const READS = [
  'api/json',
  'config.xml',
  '',
  '1/',
  '1/api/json',
  '1/consoleText',
  '1/consoleFull',
  '1/logText/progressiveText',
  '1/buildNumber',
  '1/artifact/a',
]
  .map((it) => `/job/app/${it}`)
  .concat('/queue/item/1/', '/queue/item/1/api/json', '/queue/item/1/executable/consoleText');
const STARTS = [
  '/job/app/buildWithParameters',
  '/job/app/1/stop',
  '/queue/cancelItem?id=2',
  '/queue/item/2/cancelQueue',
];
const EDITS = ['config.xml', 'doDelete', 'disable', 'enable', 'doRename?newName=x'].map((it) => `/job/app/${it}`);

it("keeps a tenant's things from strangers and other tenants, and each role to its part", async () => {
  const { api, remote } = await setup();
  await api.addController('one');
  await api.saveJob('app', sleeper());
  const build = await api.running(await api.submit('app', FOR_LONG));
  const waiting = await api.submit('app', { requires: { labels: 'nowhere' } });
  const [other, viewer, submitter] = [
    await api.as('other', 'admin'),
    await api.as('default', 'viewer'),
    await api.as('default', 'submitter'),
  ].map(remoteOf);
  const stranger = remoteOf({ url: api.url });
  const expectAll = async (who: Remote, method: string, paths: string[], expected: number) => {
    for (const path of paths) expect([path, (await who.send(method, path)).status]).toEqual([path, expected]);
  };
  await expectAll(
    stranger,
    'get',
    [
      ...READS,
      '/api/json',
      '/queue/api/json',
      '/computer/api/json',
      '/computer/one/',
      '/me/api/json',
      '/pluginManager/api/json',
    ],
    403,
  );
  await expectAll(stranger, 'post', [...STARTS, ...EDITS], 403);
  await expectAll(other, 'get', READS, 404);
  await expectAll(other, 'post', [...STARTS, ...EDITS], 404);
  await expectAll(viewer, 'post', [...STARTS, ...EDITS], 403);
  await expectAll(submitter, 'post', [...EDITS, '/createItem?name=x', '/computer/one/toggleOffline'], 403);
  await expectAll(
    viewer,
    'get',
    READS.filter((path) => !path.includes('artifact')),
    200,
  );
  await new Remote(remote.base, 'wrong').get('/api/json').expect(401).expect('x-jenkins', '2.568.2');
  await api.get('/jobs').auth('robot', api.token).expect(401);

  const slot = async (who: Remote) =>
    (await who.json('/computer/one', 'executors[idle,currentExecutable[number]]')).executors[0];
  expect(await slot(viewer)).toMatchObject({ idle: false, currentExecutable: { number: 1 } });
  expect(await slot(other)).toEqual({ idle: false, currentExecutable: null });
  expect([(await other.json('')).jobs, (await other.json('/queue')).items]).toEqual([[], []]);
  await api.running(build);
  await api.reaches(waiting, { status: 'queued' });
});

it("starts a job by its trigger token, in the job's tenant, and slows guessing down", async () => {
  const { api } = await setup();
  const team = await api.as('team', 'admin');
  await team.saveJob('app', TOKENED);
  await team.saveJob('closed', freestyle('true'));
  const [stranger, viewer] = [remoteOf({ url: api.url }), remoteOf(await api.as('team', 'viewer'))];
  const item = await stranger.trigger('/job/app/buildWithParameters?token=open+sesame&A=1&cause=nightly');
  await stranger.get('/buildByToken/buildWithParameters?job=app&token=open+sesame').expect(201);
  await viewer.trigger('/job/app/buildWithParameters?token=open+sesame');
  expect((await viewer.json(item)).actions[1].causes).toMatchObject([{ addr: '127.0.0.1', note: 'nightly' }]);
  expect(await team.read('/builds/1')).toMatchObject({
    tenant: 'team',
    parameters: { A: '1' },
    cause: { remote: { note: 'nightly' } },
  });

  for (const job of ['app', 'closed', 'missing'])
    expectRefusal(await stranger.post(`/job/${job}/build?token=guess`), 403, 'not the trigger token');
  await stranger.post('/job/closed/build?token=').expect(403);
  await viewer.post('/job/closed/build?token=guess').expect(403);
  await remoteOf(team).post('/job/app/buildWithParameters?token=guess').expect(403);
  await api.put('/tenants/team', { disabled: true }).expect(200);
  await stranger.post('/job/app/buildWithParameters?token=open+sesame').expect(403);
  const guesses = await Promise.all(Array.from({ length: 25 }, (_, it) => stranger.post(`/job/app/build?token=${it}`)));
  expect(guesses.map(({ status }) => status)).toContain(429);
  expect((await api.read('/dashboard/builds')).items).toHaveLength(3);
  expect(JSON.stringify(api.logs)).not.toContain('sesame');
});

it('has the limits of our own API', async () => {
  const { api, remote } = await setup({ JSCHED_RATE_LIMIT: '5' });
  await api.put('/scheduling', { backlogLimit: 1 }).expect(200);
  await api.saveJob('app', TOKENED);
  await remote.trigger('/job/app/buildWithParameters');
  const full = await remote.post('/job/app/buildWithParameters');
  expect([full.status, full.body.code, full.headers.location]).toEqual([429, 'backlog_full', undefined]);
  const burst = async (send) => (await Promise.all(Array.from({ length: 30 }, send))).map(({ body }) => body.code);
  expect(await burst(() => remote.get('/api/json'))).toContain('rate_limited');
  expect(
    await burst(() => remoteOf({ url: api.url }).post('/job/app/buildWithParameters?token=open+sesame')),
  ).toContain('rate_limited');
});

it('refuses what it does not offer, gives the addresses of a proxy, and sends browsers to the dashboard', async () => {
  const { api, remote } = await setup();
  await api.saveJob('a b', freestyle('true'));
  for (const path of [
    '/scriptText',
    '/quietDown',
    '/createView',
    '/job/a%20b/1/doDelete',
    '/job/a%20b/api/xml',
    '/computer/doCreateItem',
  ])
    expectRefusal(await remote.post(path), 501, `doesn't offer POST /jenkins${path}`);
  expectRefusal(await remote.get('/job/a%20b/doDelete'), 405, 'needs POST');
  expectRefusal(await remote.get('/api/json?tree=jobs['), 400, 'tree needs a name');
  expectRefusal(await remote.get('/api/json?depth=33'), 400, 'depth must be at most 32');

  const proxied = { 'x-forwarded-proto': 'https', 'x-forwarded-host': 'ci.example', 'x-forwarded-prefix': '/tools' };
  await remote
    .post('/job/a%20b/build')
    .set(proxied)
    .expect('location', 'https://ci.example/tools/jenkins/queue/item/1/');
  expect((await remote.get('/api/json').set(proxied)).body.jobs[0].url).toBe(
    'https://ci.example/tools/jenkins/job/a%20b/',
  );
  const browser = remoteOf({ url: api.url });
  await browser
    .get('/job/a%20b/7/')
    .accept('text/html')
    .expect(302)
    .expect('location', `${api.url}/builds?job=a+b&number=7`);
  expect(await remote.text('/crumbIssuer/api/xml?xpath=concat(//crumbRequestField,":",//crumb)')).toMatch(
    /^Jenkins-Crumb:/,
  );
});
