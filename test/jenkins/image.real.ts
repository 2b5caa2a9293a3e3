import { cp, mkdir, readFile, stat, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import request from 'supertest';
import { start } from '../packages/start';
import { imageOf, instructionsOf, ROOT } from '../packages/tools';
import { temporaryFolder } from '../support/cleanup';
import { freestyle } from '../support/job-xml';
import { freePort } from '../support/own-servers';
import { startScheduler } from '../support/scheduler';
import { until } from '../support/until';

jest.setTimeout(1_200_000);

/** Fills a home and starts Jenkins as the base image's entry point does. */
async function startController(home: string, port: number, more: Record<string, string>) {
  const file = 'docker/controller/Dockerfile';
  await mkdir(join(home, 'init.groovy.d'), { recursive: true });
  const root = await temporaryFolder();
  for (const { rest } of instructionsOf(file).filter(({ verb }) => verb === 'COPY')) {
    const [source, target] = rest.split(' ').slice(-2);
    const inHome = /^\/usr\/share\/jenkins\/ref\/(\S+)\.override$/.exec(target)?.[1];
    await cp(join(ROOT, source), inHome ? join(home, inHome) : join(root, target), { recursive: true });
  }
  const { environment } = imageOf(file);
  environment.JSCHED_HOOK_FOLDER = join(root, environment.JSCHED_HOOK_FOLDER);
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
  return start(process.env.JENKINS_JAVA ?? 'java', [...flags, ...words], {
    PATH: process.env.PATH,
    JENKINS_HOME: home,
    ...environment,
    ...more,
  });
}

describe("the controller image's scripts", () => {
  it('lock it, and have it join and build, again after a restart', async () => {
    const [api, home, port] = await Promise.all([startScheduler(), temporaryFolder(), freePort()]);
    const url = `http://127.0.0.1:${port}`;
    await writeFile(join(home, 'token'), `${(await api.as('default', 'enrolment')).token}\n`);
    const settings = {
      JSCHED_CONTROLLER_NAME: 'controller-1',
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
