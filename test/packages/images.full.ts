import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { cp, mkdir, readFile, stat, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import request from 'supertest';
import { Api } from '../support/api';
import { onCleanup, temporaryFolder } from '../support/cleanup';
import { freestyle } from '../support/job-xml';
import { freePort } from '../support/kubernetes';
import { ADMIN_TOKEN, startScheduler } from '../support/scheduler';
import { until } from '../support/until';
import { copyCheckout, npmEnvironment } from './checkout';
import { composeServices } from './compose';
import { expectLasting } from './journey';
import { imageOf, instructionsOf, read, ROOT, run } from './tools';
import { publicFolder, User } from './user';

jest.setTimeout(1_800_000);

const COPY = { recursive: true, verbatimSymlinks: true };

function start(program: string, words: string[], env: NodeJS.ProcessEnv = process.env) {
  const child = spawn(program, words, { env });
  const printed = { all: '' };
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (text) => (printed.all += text));
  const exited = once(child, 'exit').then(([code]) => code);
  const stop = () => (child.kill(), exited);
  onCleanup(stop);
  return { printed, exited, stop };
}

describe("the scheduler's Dockerfile", () => {
  it('makes a jsched that works, when its steps are carried out in a folder', async () => {
    const [checkout, app, root] = await Promise.all([copyCheckout(), temporaryFolder(), publicFolder()]);
    await run('chmod', ['-R', 'go=', checkout]);
    const context = read('docker/Dockerfile.dockerignore').match(/(?<=^!).*/gm);
    for (const { verb, rest } of instructionsOf('docker/Dockerfile')) {
      if (verb === 'RUN') await run('sh', ['-c', rest], { cwd: app, env: npmEnvironment() });
      if (verb !== 'COPY') continue;
      const words = rest.split(' ').filter((word) => !word.startsWith('--'));
      const target = words.pop();
      if (rest.includes('--from=build')) await cp(words[0].replace('/app', app), join(root, target), COPY);
      else for (const path of words[0] === '.' ? context : words) await cp(join(checkout, path), join(app, path), COPY);
    }
    await expectLasting(await User.withPrograms(join(root, 'usr/local/bin')));
  });
});

describe('the balancer', () => {
  it('serves from either scheduler while the other is away', async () => {
    const { environment, ...first } = await startScheduler();
    const [port, secondPort, folder] = await Promise.all([freePort(), freePort(), temporaryFolder()]);
    const PATH = `${process.env.PATH}:/usr/sbin`;
    await run('haproxy', ['-c', '-f', join(ROOT, 'docker/haproxy.cfg')], { env: { PATH } });
    const local = read('docker/haproxy.cfg')
      .replace('bind :3000', `bind 127.0.0.1:${port}`)
      .replace(/^resolvers docker\n( .*\n)+| resolvers docker.*/gm, '')
      .replace('scheduler-1:3000', new URL(first.url).host)
      .replace('scheduler-2:3000', `127.0.0.1:${secondPort}`);
    await writeFile(join(folder, 'haproxy.cfg'), local);
    const { printed } = start('haproxy', ['-db', '-f', join(folder, 'haproxy.cfg')], { PATH });
    const api = new Api(`http://127.0.0.1:${port}`, ADMIN_TOKEN);
    await until(() => api.saveJob('job', freestyle('true')));
    const expectAccepting = async () => {
      for (let count = 0; count < 10; count++) await api.submit('job');
    };

    await expectAccepting();
    await until(() => printed.all.includes('scheduler-2 is DOWN'));
    await startScheduler({ ...environment, PORT: String(secondPort) });
    await until(() => printed.all.includes('scheduler-2 is UP'));
    await first.stop();
    await expectAccepting();
  });
});

/** Fills a home and starts Jenkins as the base image's entry point does. */
async function startController(home: string, port: number, more: Record<string, string>) {
  const file = 'docker/controller/Dockerfile';
  await mkdir(join(home, 'init.groovy.d'), { recursive: true });
  for (const { rest } of instructionsOf(file).filter(({ verb }) => verb === 'COPY')) {
    const [, source, target] = /(\S+) \/usr\/share\/jenkins\/ref\/(\S+)\.override$/.exec(rest);
    await cp(join(ROOT, source), join(home, target));
  }
  const { environment } = imageOf(file);
  const agents = `-Djenkins.model.Jenkins.slaveAgentPort=${environment.JENKINS_SLAVE_AGENT_PORT}`;
  const offline = [
    'UpdateCenter.never=true',
    'DownloadService.never=true',
    'UsageStatistics.disabled=true',
    // A first start asks for the tool installers despite those.
    `UpdateCenter.updateCenterUrl=${pathToFileURL(home).href}/`,
  ].map((setting) => `-Dhudson.model.${setting}`);
  const flags = [environment.JENKINS_JAVA_OPTS, agents, ...offline];
  const words = ['-jar', process.env.JENKINS_WAR, '--httpListenAddress=127.0.0.1', `--httpPort=${port}`];
  return start('java', [...flags, ...words], { PATH: process.env.PATH, JENKINS_HOME: home, ...environment, ...more });
}

if (process.env.JENKINS_WAR) {
  describe("the controller's scripts, on the Jenkins in JENKINS_WAR", () => {
    it('lock it, and have it join and build, again after a restart', async () => {
      const [api, home, port] = await Promise.all([startScheduler(), temporaryFolder(), freePort()]);
      const url = `http://127.0.0.1:${port}`;
      await writeFile(join(home, 'token'), `${(await api.as('default', 'enrolment')).token}\n`);
      const settings = {
        ...(await composeServices())['controller-1'].environment,
        JSCHED_URL: api.url,
        JSCHED_CONTROLLER_URL: url,
        JSCHED_ENROLMENT_TOKEN_FILE: join(home, 'token'),
      };
      const joined = async (more: Record<string, string>) => {
        const jenkins = await startController(home, port, { ...settings, ...more });
        await until(() => jenkins.printed.all.includes('registered as controller-1'), 600_000);
        return jenkins;
      };

      // A Jenkins that has just started is slow.
      const up = (slots: number) => until(() => api.controllerIs('controller-1', { state: 'up', slots }), 180_000);
      const built = async (rest: object = {}) => {
        const build = await api.submit('hello', rest);
        return until(() => api.ended(build), 180_000);
      };

      const first = await joined({});
      await up(2);
      await api.saveJob('hello', freestyle('echo "Hello from build $BUILD_NUMBER"'));
      expect(await api.log(await built())).toContain('Hello from build 1');
      for (const path of ['/', '/api/json', '/script']) await request(url).get(path).expect(403);
      expect((await request(url).get('/login').expect(200)).text).not.toMatch(/Unlock Jenkins|signup/);
      const passwordFile = join(home, 'secrets/admin-password');
      const password = (await readFile(passwordFile, 'utf8')).trim();
      expect((await stat(passwordFile)).mode & 0o777).toBe(0o600);
      const asAdmin = () => request(url).get('/api/json').auth('admin', password).expect(200);
      expect((await asAdmin()).body).toMatchObject({ useSecurity: true, useCrumbs: true, slaveAgentPort: -1 });
      await first.stop();

      // As a pool's pod gets it.
      const token = {
        JSCHED_ENROLMENT_TOKEN_FILE: ' ',
        JSCHED_ENROLMENT_TOKEN: await readFile(join(home, 'token'), 'utf8'),
      };
      await joined({ ...token, JENKINS_EXECUTORS: '3', JENKINS_LABELS: 'linux, docker' });
      await up(3);
      expect(await built({ requires: { labels: 'linux && docker' } })).toMatchObject({ status: 'succeeded' });
      await asAdmin();
    });

    it("stop a Jenkins that they can't set up", async () => {
      const jenkins = await startController(await temporaryFolder(), await freePort(), { JENKINS_EXECUTORS: 'two' });
      expect(await jenkins.exited).toBe(1);
      expect(jenkins.printed.all).toContain('JENKINS_EXECUTORS must be a whole number');
    });
  });
}
