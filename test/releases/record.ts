// Writes the folder of a release, from what its own server does. CONTRIBUTING.md has the command.
import { readdir, readFile, rename } from 'node:fs/promises';
import { basename, join, relative } from 'node:path';
import { pluginFile, type SeenRequest, type SimulatedJenkins } from '../../src/devtools/simulator';
import { FOLDER, remoteOf } from '../jenkins-api/remote';
import { startKubelet } from '../pools/kubelet';
import { accessTo, Api, bodyOf, startJenkins } from '../support/api';
import { onCleanup, temporaryFolder } from '../support/cleanup';
import { CONCURRENT, freestyle, git, pipeline, typedParameters } from '../support/job-xml';
import { startKubernetes } from '../support/kubernetes';
import { startReceiver } from '../support/receiver';
import { connectTo } from '../support/stores';
import { until } from '../support/until';
import { after, fromGitHub, POLLS, pushOf, SECRET, timer, triggers } from '../triggers/helpers';
import { asAdmin, ask, readTables, sessionOf, writePart } from './fixture';
import { Product } from './product';
import { questionsAbout } from './questions';
import { packSurface, readSurface } from './surface';

const { RELEASE_CHECKOUT } = process.env;
if (!RELEASE_CHECKOUT) throw new Error('Set RELEASE_CHECKOUT to a built checkout, in a folder named as the release.');
const [release, product] = [basename(RELEASE_CHECKOUT), new Product(RELEASE_CHECKOUT)];

const REPOSITORY = 'https://git.invalid/team/app.git';
const PASSWORD = '口令-s3cret';
const DECLARED = typedParameters({
  String: { T: '<defaultValue>0</defaultValue>', WHO: '<defaultValue>世界</defaultValue>' },
  Password: { KEY: '<defaultValue>default-s3cret</defaultValue>' },
});
const ARCHIVES =
  '<publishers><hudson.tasks.ArtifactArchiver><artifacts>out/*</artifacts></hudson.tasks.ArtifactArchiver></publishers>';
const SLEEPS = freestyle('echo "你好 $WHO"\nsleep $T\necho 再见', CONCURRENT + DECLARED);
const MAKES_FILES = freestyle(
  "mkdir -p out\necho 你好 > out/报告.txt\nprintf '\\000\\377\\r\\n' > out/app.bin",
  `<description>打包 📦</description>${git(REPOSITORY, '*/main')}${triggers(POLLS)}${ARCHIVES}`,
);
const ASKS = pipeline("input id: 'Ship', message: '发布？', parameters: [password(name: 'OTP')]\necho '已发布'");
const DISCARDS = pipeline("properties([buildDiscarder(logRotator(numToKeepStr: '5'))])");
const on = (labels: string, T = 0) => ({ requires: { labels }, parameters: { T, KEY: PASSWORD } });
const isTrigger = ({ method, path }: SeenRequest) => method === 'POST' && /\/build(WithParameters)?$/.test(path);

async function filesBelow(folder: string) {
  const entries = await readdir(folder, { recursive: true, withFileTypes: true });
  const paths = entries.filter((entry) => entry.isFile()).map(({ parentPath, name }) => join(parentPath, name));
  return Promise.all(paths.map(async (path) => [relative(folder, path), await readFile(path, 'base64')]));
}

it('records the surface', async () => {
  const surface = packSurface(await readSurface(product));
  expect(surface['route ']).toContain('GET /health/live');
  writePart(release, 'surface', surface);
});

it('records the data', async () => {
  const [data, artifacts, receiver] = [await temporaryFolder(), await temporaryFolder(), await startReceiver()];
  const kubernetes = await startKubernetes();
  onCleanup(kubernetes.stop);
  await kubernetes.addNamespace('pools');
  /** The test of the upgrade has these too. */
  const settings = {
    JSCHED_PUBLIC_URL: 'https://ci.invalid',
    JSCHED_CALLBACK_ALLOW: '127.0.0.1/32',
    JSCHED_ALERT_WEBHOOK_URL: `${receiver.url}/alerts`,
    JSCHED_ALERT_WEBHOOK_SECRET: `whsec_${btoa('a secret that is long enough')}`,
  };
  async function serve(more: Record<string, string>) {
    const stores = await product.module('platform/embedded/complete-environment').completeEnvironment({
      ...settings,
      ...more,
      PORT: '0',
      JSCHED_DATA_DIR: data,
      JSCHED_ARTIFACT_DIR: artifacts,
      JSCHED_WEBHOOK_RETRY_MS: '600000',
      JSCHED_SHUTDOWN_GRACE_MS: '100',
      JSCHED_POOL_NAMESPACE: 'pools',
      JSCHED_POOL_KUBECONFIG: await kubernetes.kubeconfig(),
    });
    let stopped: Promise<void>;
    const stopStores = () => (stopped ??= stores.stop());
    onCleanup(stopStores);
    const server = await product.start(stores.environment);
    const url: string = stores.environment.DATABASE_URL;
    return Object.assign(server, { database: await connectTo(url), databaseUrl: url, stopStores });
  }
  let api = await serve({ JSCHED_DOWN_AFTER_MS: '1000' });
  const post = async (path: string, body: object = {}) => {
    const { status, body: answer } = await api.post(path, body);
    expect([path, status < 300, answer.detail]).toEqual([path, true, undefined]);
    return answer;
  };
  const put = async (path: string, body: object) => bodyOf(await api.put(path, body));
  const hasRows = (rows: string) => until(async () => (await api.database.query(`SELECT 1 FROM ${rows}`))[0][0]);

  // Tenants, tokens and settings.
  await put('/tenants/shop', { description: '商店', weight: 2, maxRunning: 5, maxPriority: 7, backlogLimit: 1 });
  await put('/tenants/closed', { disabled: true });
  await put('/scheduling', { affinity: 'prefer', maxStarting: 20 });
  await put('/fleet', { keepWorkspaces: '20d' });
  const tokens: Record<string, string> = { operator: api.token };
  for (const role of ['viewer', 'submitter', 'enrolment'])
    tokens[role] = (await post('/tokens', { name: `${role} 令牌`, role, expiresIn: '300d' })).token;
  const revoked = await post('/tokens', { name: 'revoked', role: 'admin' });
  await api.delete(`/tokens/${revoked.id}`).expect(200);
  tokens.revoked = revoked.token;
  tokens.shop = bodyOf(await api.post('/tokens', { name: 'shop', role: 'admin' }).set('x-tenant', 'shop'), 201).token;

  // Webhooks, each with a former secret that still counts.
  const secrets = {
    '/events': [(await put('/webhooks/事件', { url: `${receiver.url}/events`, jobs: ['deploy'] })).secret],
  };
  secrets['/events'].push((await post('/webhooks/事件/rotate', { overlap: '7d' })).secret);
  secrets['/callback'] = [(await post('/callback-secret/rotate')).secret];
  await post('/push-secret', { secret: SECRET });
  await post('/push-secret', { replace: true, overlap: '7d' });

  // Controllers: registered, enrolled by the hook's own request, and a pool's pod.
  const fleet: Record<string, SimulatedJenkins> = {};
  const enrolments = [];
  async function enrol(name: string, token: string, jenkins: SimulatedJenkins) {
    const body = { name, ...accessTo(jenkins), key: name.padEnd(32, '-key'), executors: 2 };
    bodyOf(await new Api(api.url, token).post('/hook/enrol', { ...body, session: await sessionOf(jenkins) }));
    enrolments.push({ token, body });
    return (fleet[name] = jenkins);
  }
  for (const name of ['steady', 'restarted', 'broken']) {
    const capabilities = { labels: [name, '中文'], languages: ['java'], tools: { jdk: '17' } };
    fleet[name] = await startJenkins({ executors: 6 });
    await put(`/controllers/${name}`, { ...accessTo(fleet[name]), capabilities, tenants: ['default', 'shop'] });
  }
  await enrol('hooked', tokens.enrolment, await startJenkins());
  await startKubelet(kubernetes, 'pools', async ({ host, port, env }) =>
    enrol(env.JSCHED_CONTROLLER_NAME, env.JSCHED_ENROLMENT_TOKEN, await startJenkins({ host, port })),
  );
  const containers = [{ name: 'jenkins', image: 'jenkins', ports: [{ containerPort: 18_080 }] }];
  await put('/pools/ci', { template: { spec: { containers } }, min: 1, max: 1, capabilities: { labels: ['pod'] } });
  await api.controllerIs('ci-1', { state: 'up' });
  const neverStarts = { spec: { containers: [{ ...containers[0], image: 'missing' }] } };
  await put('/pools/gone', { template: neverStarts, min: 1, max: 1 });
  await hasRows("pods WHERE pool = 'gone' AND uid IS NOT NULL");
  await api.delete('/pools/gone').expect(204);
  await hasRows('pools HAVING COUNT(*) = 1');

  // Jobs, a folder, and a job that was imported and then adopted.
  const requires = { labels: 'steady' };
  const described = FOLDER.replace(/<(.*)\/>/, '<$1><description>团队的文件夹</description></$1>');
  await remoteOf(api).postXml(encodeURI('/createItem?name=团队'), described).expect(200);
  await api.saveJob('团队/打包', MAKES_FILES, { requires, concurrency: { group: '打包' }, runTimeout: '1h' });
  await api.saveJob('app', freestyle('exit 1'), { requires });
  const ended = { failed: await api.run('app') };
  await api.saveJob('app', SLEEPS, { onLoss: 'rerun' });
  await api.saveJob('deploy', SLEEPS, { onLoss: 'never' });
  await api.saveJob('gate', ASKS, { requires, onLoss: 'never' });
  // No year has this day, so the timer fires on none that the test runs on.
  await api.saveJob('timed', freestyle('true', triggers(timer('0 0 31 2 *'))), { requires, warmUp: 0 });
  await api.saveJob('discards', DISCARDS, { requires });
  ended['declaring a rule'] = await api.run('discards');
  await api.saveJob('unpacks', freestyle('true', typedParameters({ File: { ZIP: '' } })), { requires });
  const upload = api
    .post('/uploads')
    .query({ name: '包.zip' })
    .type('application/octet-stream')
    .send(Buffer.from('包'));
  ended['withFile'] = await api.run('unpacks', { files: { ZIP: bodyOf(await upload, 201).id } });
  await api.saveJob('deleted', freestyle('true'), { requires });
  ended['ofDeletedJob'] = await api.run('deleted');
  await api.delete('/jobs/deleted').expect(204);
  await asAdmin(fleet.steady, '/createItem?name=old', freestyle('echo 旧', '<disabled>true</disabled>'));
  await put('/imports/old', {
    configXml: freestyle('echo 旧'),
    source: fleet.steady.url,
    nextBuildNumber: 40,
    timeZone: 'Asia/Shanghai',
  });
  await post('/imports/old/stage', { stage: 'leaving' });
  await post('/controllers/steady/adopt', { job: 'old' });
  await post('/imports/old/stage', { stage: 'moved' });

  // A lock that stays held.
  await put('/resources/手机', { labels: ['phone'], properties: { PORT: '5001' } });
  await api.saveJob('locking', pipeline("lock(label: 'phone') { sleep 3600 }"), { requires });
  await api.submit('locking');
  await hasRows('locks');

  // Builds that end.
  const callbackUrl = `${receiver.url}/callback`;
  ended['withArtifacts'] = await api.run('团队/打包', {
    requestedBy: '张三',
    metadata: { ticket: '工单-1' },
    callbackUrl,
  });
  await fromGitHub(api, pushOf(REPOSITORY));
  await hasRows("artifact_copies WHERE status = 'copied' AND total > 0 HAVING COUNT(*) = 2");
  for (const job of ['app', 'deploy'])
    for (const name of ['steady', 'restarted']) ended[`${job} on ${name}`] = await api.run(job, on(name));
  ended['rebuilt'] = await api.ended(await post(`/builds/${ended['app on steady'].id}/rebuild`));
  ended['cancelled'] = await api.cancel(await api.running(await api.submit('app', on('steady', 3600))));
  const gateOf = ({ id }) => until(async () => (await api.read(`/builds/${id}/inputs`)).items[0]);
  const answered = await api.running(await api.submit('gate'));
  await post(`/builds/${answered.id}/inputs/${(await gateOf(answered)).id}/proceed`, { parameters: { OTP: PASSWORD } });
  ended['answered'] = await api.ended(answered);
  await post(`/jobs/${encodeURIComponent('团队/打包')}/warm-up`, { controllers: 2 });

  // An operation, and a controller that refuses a build, is drained and goes down.
  const plugin = pluginFile('lint', { version: '1.0' });
  const { sha256 } = bodyOf(await api.post('/plugins/files').type('application/octet-stream').send(plugin), 201);
  await post('/operations/install', { controllers: ['hooked'], files: [sha256] });
  await hasRows("operations WHERE status = 'succeeded'");
  fleet.broken.faults = { trigger: 'refuse' };
  const refused = await api.submit('app', on('broken'));
  await hasRows('holds');
  ended['refused'] = await api.cancel(refused);
  await post('/controllers/broken/drain', { reason: '维修' });
  fleet.broken.faults = { status: 503 };
  await api.controllerIs('broken', { state: 'down' });

  // A restore, which holds a build, and a new secret key.
  await post('/jobs/deploy/pause');
  const open = { 'never, held': await api.submit('deploy', on('steady')) };
  await api.stop();
  await api.database.query(product.module('platform/database/restore-marker').DECLARE_RESTORE);
  api.database.destroy();
  await api.stopStores();
  await rename(join(data, 'secret-key'), join(data, 'old-secret-key'));
  api = await serve({});
  await post('/standby/take-over', { force: true });
  await post('/jobs/deploy/resume');
  await post('/keys/rotate');
  await hasRows('installation WHERE oldKeyId IS NULL');

  // A downstream build that is owed, as its tenant's backlog is full.
  const shop = new Api(api.url, tokens.shop);
  await shop.saveJob('shop/up', SLEEPS);
  await shop.saveJob('shop/down', freestyle('true', triggers(after('/shop/up'))), { requires });
  await shop.saveJob('shop/paused', SLEEPS);
  await shop.post('/jobs/shop%2Fpaused/pause', { reason: '暂停' }).expect(204);
  await shop.running(await shop.submit('shop/up', on('steady', 3)));
  await shop.submit('shop/paused', on('steady'));
  await hasRows('downstream_due WHERE tryAt IS NOT NULL');

  // A throttle category, and a superseded build that is still cleaning up.
  await put('/throttles/数据库', { maxTotal: 2, perLabel: { large: 1 } });
  await api.saveJob('ordered', pipeline('milestone 1; try { sleep params.T } finally { sleep params.T }', DECLARED));
  await api.submit('ordered', on('steady', 3600));
  await hasRows('milestones');
  await api.run('ordered', on('steady'));
  await hasRows('supersessions WHERE toldAttempt > 0');

  // From here on the receiver is away, and the controllers' triggers are noted, so that the test can send them again.
  await until(async () => (await api.read('/deliveries?status=pending')).items.length === 0);
  receiver.answer = (response, { path }) => response.writeHead(path === '/alerts' ? 200 : 503).end();
  const controllers = {};
  for (const [name, jenkins] of Object.entries(fleet)) {
    jenkins.saveQueue();
    const { url, token, faults } = jenkins;
    const session = name === 'steady' ? await sessionOf(jenkins) : null;
    controllers[name] = { url, token, faults, session, disk: [...jenkins.backup()], triggers: [] };
    jenkins.onRequest = (seen) => isTrigger(seen) && controllers[name].triggers.push(seen);
  }
  open['never, at a gate'] = await api.running(await api.submit('gate'));
  await gateOf(open['never, at a gate']);
  const JOBS = { rerun: 'app', never: 'deploy' };
  for (const [onLoss, job] of Object.entries(JOBS)) {
    for (const name of ['steady', 'restarted']) {
      const build = await api.submit(job, { ...on(name, 3600), callbackUrl });
      await until(async () => (await api.log(build)).includes('sleep 3600'));
      open[`${onLoss}, running on ${name}`] = build;
    }
  }
  for (const [onLoss, name] of Object.entries({ never: 'steady', rerun: 'restarted' })) {
    const [jenkins, note] = [fleet[name], fleet[name].onRequest];
    jenkins.onRequest = (seen) => isTrigger(seen) && (note(seen), (jenkins.faults = { silent: true }));
    open[`${onLoss}, starting on ${name}`] = await api.submit(JOBS[onLoss], on(name));
    await until(() => jenkins.faults.silent);
  }
  await post('/queue/pause', { reason: '升级' });
  for (const [onLoss, job] of Object.entries(JOBS)) open[`${onLoss}, queued`] = await api.submit(job, on('steady'));
  await hasRows('builds WHERE finishedAt IS NOT NULL HAVING MIN(counted) = 1');

  // With no leader the rows stay as they are.
  await api.leave();
  await post(`/jobs/${encodeURIComponent('团队/打包')}/warm-up`, { controllers: 1 });
  await post(`/builds/${ended.withArtifacts.id}/keep`);
  const tables = await readTables(api.database);
  // The rows of these tables count for a few seconds, so no upgrade has to keep them.
  const transient = ['failing_loops', 'task_leases'];
  expect(Object.keys(tables).filter((table) => tables[table].length === 0 && !transient.includes(table))).toEqual([]);
  const idsOf = (builds: object) => Object.fromEntries(Object.entries(builds).map(([name, { id }]) => [name, id]));
  const [answers, recordedAt] = [{}, Date.now()];
  for (const question of questionsAbout(idsOf({ ...ended, ...open }), recordedAt))
    answers[question] = await ask(api.url, tokens, question);
  const faulty = Object.keys(answers).filter((it) => answers[it].status !== 200 && !it.startsWith('revoked'));
  expect(faulty.map((question) => [question, answers[question]])).toEqual([]);

  const { ENCRYPTED_COLUMNS } = product.module('operations/key-rotation/encrypted-columns');
  const keyring = api.app.get(product.module('platform/crypto/secrets').Secrets);
  const sealed = ENCRYPTED_COLUMNS.map(({ table, column }) => {
    const values = tables[table].flatMap((row) => (row[column] ? keyring.decrypt(row[column]) : []));
    expect([table, column, values.length > 0]).toEqual([table, column, true]);
    return { table, column, values };
  });
  const secretFiles = ['admin-token', 'secret-key', 'old-secret-key'];
  const dataFolder = {
    secrets: Object.fromEntries(
      await Promise.all(secretFiles.map(async (it) => [it, await readFile(join(data, it), 'utf8')])),
    ),
    server: relative(data, product.module('platform/embedded/servers').databaseIn(data)),
    database: new URL(api.databaseUrl).pathname.slice(1),
  };
  writePart(release, 'database', tables);
  writePart(release, 'files', { dataFolder, artifacts: await filesBelow(artifacts) });
  writePart(release, 'controllers', controllers);
  writePart(release, 'answers', answers);
  const notes = { settings, tokens, secrets, password: PASSWORD, repository: REPOSITORY, enrolments, sealed };
  writePart(release, 'notes', { recordedAt, receiver: receiver.url, open: idsOf(open), ...notes });
}, 300_000);
