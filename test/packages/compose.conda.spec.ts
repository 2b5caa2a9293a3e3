import { existsSync } from 'node:fs';
import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { Settings } from '../../src/platform/config/settings';
import { Api } from '../support/api';
import { temporaryFolder } from '../support/cleanup';
import { startScheduler } from '../support/scheduler';
import { composeServices, SECRETS } from './compose';
import { expectSettings, imageOf, instructionsOf, read, ROOT, run } from './tools';

const SCHEDULER = imageOf('docker/Dockerfile');
const CONTROLLER = imageOf('docker/controller/Dockerfile');
const mountOf = (service, source: string) => service.volumes.find((volume) => volume.source === source).target;

describe('the compose file', () => {
  it.each(Object.keys(SECRETS))('asks for %s', async (name) => {
    await expect(composeServices({ ...SECRETS, [name]: '' })).rejects.toThrow(new RegExp(`${name}.*set it in docker/`));
  });

  it('gives both schedulers settings that they take, and the stores that it starts', async () => {
    const services = await composeServices({ ...SECRETS, JSCHED_TIME_ZONE: 'Asia/Shanghai' });
    expect(services['scheduler-2']).toEqual(services['scheduler-1']);
    const { MYSQL_PASSWORD: _, ...environment } = services['scheduler-1'].environment;
    expectSettings({ ...SCHEDULER.environment, ...environment });
    const { env } = new Settings(environment);
    const { MYSQL_USER: username, MYSQL_PASSWORD: password, MYSQL_DATABASE: database } = services.mysql.environment;
    expect(env).toMatchObject({
      DATABASE_URL: { host: 'mysql', username, password, database },
      REDIS_URL: { host: 'redis' },
      JSCHED_SECRET_KEY: SECRETS.JSCHED_SECRET_KEY,
      JSCHED_TIME_ZONE: 'Asia/Shanghai',
      JSCHED_ARTIFACT_DIR: `${mountOf(services['scheduler-1'], 'shared')}/artifacts`,
    });

    expect(environment.JSCHED_TRUST_PROXY).toBe(services.balancer.networks.fleet.ipv4_address);
    const balancer = read('docker/haproxy.cfg');
    expect(balancer.match(/(?<=^ +server \S+ )\S+/gm)).toEqual([`scheduler-1:${env.PORT}`, `scheduler-2:${env.PORT}`]);
    const published = Object.values<{ ports?: object[] }>(services).flatMap(({ ports = [] }) => ports);
    const target = Number(/bind :(\d+)/.exec(balancer)[1]);
    expect(published).toMatchObject([{ host_ip: '127.0.0.1', published: new URL(env.JSCHED_PUBLIC_URL).port, target }]);
  });

  it('gives the controllers what the hook reads, and no way to the stores', async () => {
    const services = await composeServices();
    const stores = Object.keys({ ...services.mysql.networks, ...services.redis.networks });
    const hookReads = read('groovy/hook/install.groovy').match(/(?<=^ {2})\w+(?=: '',$)/gm);
    for (const name of ['controller-1', 'controller-2']) {
      const { environment, networks, build } = services[name];
      expect(hookReads).toEqual(expect.arrayContaining(Object.keys(environment)));
      expect(environment).toMatchObject({
        JSCHED_CONTROLLER_NAME: name,
        JSCHED_CONTROLLER_URL: `http://${name}:8080`,
        JSCHED_ENROLMENT_TOKEN_FILE: `${mountOf(services[name], 'enrolment')}/enrolment-token`,
      });
      expect(Object.keys(services[new URL(environment.JSCHED_URL).hostname].networks)).toEqual(Object.keys(networks));
      expect(Object.keys(networks).filter((network) => stores.includes(network))).toEqual([]);
      expect(existsSync(join(build.context, build.dockerfile))).toBe(true);
    }
  });

  it('makes one enrolment token, and another only when that is revoked', async () => {
    const [{ enrolment }, api, volume] = await Promise.all([composeServices(), startScheduler(), temporaryFolder()]);
    expectSettings(enrolment.environment);
    const workdir = instructionsOf('docker/Dockerfile').findLast(({ verb }) => verb === 'WORKDIR').rest;
    expect(mountOf(enrolment, 'enrolment')).toBe(workdir);
    await writeFile(join(volume, 'jsched'), `#!/bin/sh\nexec node '${ROOT}/dist/main.js' "$@"\n`, { mode: 0o755 });
    const env = { PATH: `${volume}:${process.env.PATH}`, JSCHED_URL: api.url, JSCHED_TOKEN: api.token };
    const [program, ...words] = [...enrolment.entrypoint, ...enrolment.command];
    const enrol = async () => {
      await run(program, words, { cwd: volume, env });
      return new Api(api.url, (await readFile(join(volume, 'enrolment-token'), 'utf8')).trim()).read('/me');
    };

    const first = await enrol();
    expect(first).toMatchObject({ role: 'enrolment' });
    expect((await api.read('/tokens')).items).toMatchObject([{ controllers: 2 }]);
    expect(await enrol()).toEqual(first);
    await api.delete(`/tokens/${first.tokenId}`).expect(200);
    expect(await enrol()).toMatchObject({ role: 'enrolment', tokenId: first.tokenId + 1 });
  });
});

describe('the images', () => {
  it('name their user by a number that is not root', () => {
    expect([SCHEDULER.user, CONTROLLER.user]).toEqual(Array(2).fill(expect.stringMatching(/^[1-9]\d*:\d+$/)));
  });

  it.each(['docker/Dockerfile', 'docker/controller/Dockerfile'])('%s copies only what is in its context', (file) => {
    const allowed = read(`${file}.dockerignore`).match(/(?<=^!).*/gm);
    const copies = instructionsOf(file).filter(({ verb, rest }) => verb === 'COPY' && !rest.includes('--from'));
    const sources = copies
      .flatMap(({ rest }) => rest.split(' ').slice(0, -1))
      .filter((word) => !/^(--|\.$)/.test(word));
    expect(allowed).toEqual(expect.arrayContaining(sources));
    expect(allowed.filter((path) => !existsSync(join(ROOT, path)))).toEqual([]);
  });

  it("the scheduler's health check passes while it is ready", async () => {
    const api = await startScheduler();
    const [program, ...words] = SCHEDULER.healthCheck;
    const check = () => run(program, words, { env: { PATH: process.env.PATH, PORT: new URL(api.url).port } });
    await check();
    await api.stop();
    await expect(check()).rejects.toMatchObject({ code: 1 });
  });
});
