import { mkdtemp, rename, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { systemClock } from '../../src/devtools/simulator/clock';
import { BUILD_PERMISSIONS, MAINTENANCE_PERMISSIONS } from '../../src/operations/doctor/permissions';
import { completeEnvironment } from '../../src/platform/embedded/complete-environment';
import { Cli } from '../cli/jsched';
import { databaseOf } from '../key-rotation/helpers';
import { accessTo, Api, bodyOf, startJenkins } from '../support/api';
import { byHand } from '../support/by-hand';
import { makeCertificates } from '../support/certificates';
import { onCleanup, temporaryFolder } from '../support/cleanup';
import { fastestFolder } from '../support/global-setup';
import { freestyle } from '../support/job-xml';
import { startRelay } from '../support/relay';
import { startScheduler } from '../support/scheduler';
import { until } from '../support/until';
import { codesOf, findingsOf, has, RECOMMENDED_SETTINGS } from './helpers';

describe('a controller', () => {
  it('is found to lack each permission, and neither it nor the database is changed', async () => {
    const api = await startScheduler();
    const jenkins = await api.addController('one');
    await api.saveJob('job', freestyle('true'));
    await api.run('job');
    await api.stop();
    const { everything } = await databaseOf(api);
    const [before, posts] = [await everything(), new Set<string>()];
    jenkins.onRequest = ({ method, path }) => method !== 'GET' && posts.add(path);
    expect(await codesOf('controllers', api.environment)).toEqual(['ok']);

    const lacking = async (...deny: string[]) => {
      jenkins.configure({ deny });
      const findings = await findingsOf('controllers', api.environment);
      return findings.map(({ level, message }) => `${level} ${/lacks (\S+),/.exec(message)?.[1] ?? message}`);
    };
    for (const name of Object.keys(BUILD_PERMISSIONS).filter((each) => !['Job/Read', 'Job/Cancel'].includes(each)))
      expect(await lacking(name)).toEqual([`problem ${name}`]);
    expect(await lacking('Job/Cancel', 'Overall/Administer')).toContain('problem Job/Cancel');
    expect(await lacking('Job/Read', 'Overall/Administer')).toContainEqual(has('probably lacks Job/Read'));
    for (const name of Object.keys(MAINTENANCE_PERMISSIONS).filter((each) => each !== 'Agent/Connect'))
      expect(await lacking(name)).toEqual([`warning ${name}`]);
    expect(await lacking('Overall/Administer', 'Agent/Connect')).toEqual([
      'warning Overall/Administer',
      'warning Agent/Connect',
    ]);
    expect(await lacking('Overall/Read')).toEqual(['problem Overall/Read']);
    expect([[...posts].sort(), jenkins.triggers.length]).toEqual([
      ['/createItem', '/queue/cancelItem', '/scriptText'],
      1,
    ]);
    expect(await everything()).toEqual(before);
  });

  it('lacks Job/Read for certain once a build was turned away for it', async () => {
    const api = await startScheduler();
    await api.addController('one', { deny: ['Job/Read', 'Overall/Administer'] });
    await api.saveJob('job', freestyle('true'));
    await api.submit('job');
    await until(async () => {
      const problem = { level: 'problem', message: has('lacks Job/Read') };
      expect(await findingsOf('controllers', api.environment)).toContainEqual(expect.objectContaining(problem));
      return true;
    });
  });

  it('that has had no build is tried on a job of its own, and says what could not be tried', async () => {
    const api = await startScheduler();
    const jenkins = await api.addController('one', { deny: ['Overall/Administer', 'Job/Delete'] });
    const messages = async () =>
      (await findingsOf('controllers', api.environment)).map((it) => `${it.level} ${it.message}`);
    expect(await messages()).toContainEqual(
      has('skipped one: Job/Read, Job/Configure, Job/Build, Job/Cancel, Job/Delete'),
    );
    await byHand(jenkins, '/createItem?name=own', freestyle('true'));
    expect(await messages()).toEqual([
      has('warning one: "admin" lacks Job/Delete on the job "own"'),
      has('lacks Overall/Administer'),
      has('skipped one: Job/Cancel can'),
    ]);
  });

  it('is named with what ails it, whatever the others do', async () => {
    const api = await startScheduler();
    const { pem } = await makeCertificates(await temporaryFolder());
    const names = ['dead', 'garbled', 'hung', 'idle', 'locked', 'offline', 'scrambled', 'well'];
    const on = Object.fromEntries(await Promise.all(names.map(async (name) => [name, await api.addController(name)])));
    await api.addController('late', { clock: { ...systemClock, now: () => Date.now() - 120_000 } });
    const secure = await startJenkins({ tls: { key: pem('by-address.key'), cert: pem('by-address.crt') } });
    bodyOf(await api.put('/controllers/secure', { ...accessTo(secure), caCertificate: pem('ca.crt') }));
    await api.stop();
    const { rows } = await databaseOf(api);
    await on.dead.crash();
    on.garbled.faults.status = 404;
    on.hung.faults.silent = true;
    const idle = await startJenkins({ executors: 0, token: on.idle.token });
    await rows("UPDATE controllers SET url = ? WHERE name = 'idle'", idle.url);
    await rows("UPDATE controllers SET username = 'gone' WHERE name = 'locked'");
    await byHand(on.offline, `/computer/(built-in)/toggleOffline?offlineMessage=${on.offline.token}`);
    await rows("UPDATE controllers SET secret = LEFT(secret, 50) WHERE name = 'scrambled'");
    await rows("UPDATE controllers SET caCertificate = ? WHERE name = 'secure'", pem('stranger.crt'));
    expect(await findingsOf('controllers clocks', api.environment, 6000)).toMatchObject([
      { code: 'unreachable', message: 'dead: it is unreachable: connection refused.' },
      { code: 'not_jenkins', message: has('garbled: ') },
      { code: 'unreachable', message: has('hung: it is unreachable: no answer') },
      { code: 'no_executors', message: has('idle: ') },
      { code: 'wrong_credentials', message: has('locked: ') },
      { code: 'offline', message: 'offline: its built-in node is offline (********).' },
      { code: 'token_damaged', message: has('scrambled: ') },
      { code: 'untrusted_certificate', message: has('secure: ') },
      { code: 'clock_off', message: expect.stringMatching(/controller late is 1\d\d s behind/) },
    ]);
  });
});

describe('the command', () => {
  it('gives cures, JSON and exit codes, and ends while a statement hangs', async () => {
    const api = await startScheduler(RECOMMENDED_SETTINGS);
    await api.addController('one');
    const cli = (await Cli.of(api)).with({ ...api.environment, PORT: new URL(api.url).port });
    const healthy = await cli.json('doctor --strict --timeout 50');
    expect(healthy).toMatchObject({ problems: 0, warnings: 0 });
    expect(healthy.findings).toContainEqual(
      expect.objectContaining({ check: 'machine', message: has('An instance listens') }),
    );

    await cli.write({ '.env': '\uFEFFJSCHED_RATELIMIT=5\r\n' });
    expect(await cli.run('doctor settings machine --strict')).toMatchObject({
      code: 11,
      stdout: expect.stringMatching(
        /^warning +settings +JSCHED_RATELIMIT is not.*\n +Cure: Rename.*\nwarning +machine +Every user can read/,
      ),
    });
    await cli.expectFailure('doctor reddis', 2, 'There is no check "reddis"');

    const relay = await startRelay(api.environment.DATABASE_URL);
    relay.hangsUp = false;
    relay.dropsAnswerTo = (sent) => sent.includes('SHOW GRANTS');
    const hung = await cli.with({ DATABASE_URL: relay.url }).run('doctor grants --timeout 3');
    expect(hung).toMatchObject({ code: 10, stdout: has('no answer within 3 s'), stderr: '' });
  });

  it('examines a private installation while its key is rotated', async () => {
    const folder = await mkdtemp(join(await fastestFolder(), 'jsched test-'));
    onCleanup(() => rm(folder, { recursive: true, force: true }));
    const settings = { JSCHED_DATA_DIR: folder, PORT: '0' };
    async function serving(work: (api: Api) => Promise<unknown>) {
      const stores = await completeEnvironment(settings);
      onCleanup(() => stores.stop());
      const instance = await startScheduler(stores.environment);
      await work(new Api(instance.url, stores.environment.JSCHED_ADMIN_TOKEN));
      await instance.stop();
      await stores.stop();
    }

    await serving((api) => api.saveJob('job', freestyle('echo kept')));
    expect(await codesOf('machine database key', settings)).toEqual(['ok', 'skipped', 'skipped']);
    await rename(join(folder, 'secret-key'), join(folder, 'old-secret-key'));
    await serving(async (api) => {
      expect(await codesOf('database redis key', settings)).toEqual(['ok', 'ok', 'warning rotation_unfinished']);
      bodyOf(await api.post('/keys/rotate'));
      await until(async () => (await api.read('/keys')).state === 'settled');
    });
    await rm(join(folder, 'old-secret-key'));
    await serving(async (api) => expect((await api.read('/jobs/job')).configXml).toContain('echo kept'));
  });
});
