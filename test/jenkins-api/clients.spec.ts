import { execFile, execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';
import Jenkins from 'jenkins';
import { onCleanup, temporaryFolder } from '../support/cleanup';
import { freestyle, parameters } from '../support/job-xml';
import { until } from '../support/until';
import { setup } from './remote';

/** The clients as they are published, with nothing changed but the URL. scripts/setup-clients.sh installs two of them. */
const GREETER = freestyle('echo "old hello, $WHO"\nsleep $T', parameters('T', 'WHO'));
const NOWHERE = freestyle('true', '<assignedNode>nowhere</assignedNode><canRoam>false</canRoam>');

async function run(program: string, words: string[], env: object) {
  const running = promisify(execFile)(program, words, { env: { PATH: process.env.PATH, LANG: 'C.UTF-8', ...env } });
  onCleanup(() => running.child.kill('SIGKILL'));
  return (await running).stdout;
}

async function python({ url, token }, ...words: string[]) {
  // Job Builder is built on python-jenkins, so its interpreter has that.
  const builder = execFileSync('sh', ['-c', 'command -v jenkins-jobs']).toString().trim();
  const [program, ...flags] = /^#!\s*(.*)/.exec(readFileSync(builder, 'utf8'))[1].split(' ');
  const env = { JENKINS_URL: `${url}/jenkins`, JENKINS_USER: 'robot', JENKINS_TOKEN: token };
  return JSON.parse(await run(program, [...flags, join(__dirname, 'python-client.py'), ...words], env));
}

describe('python-jenkins', () => {
  it('creates, changes, builds, follows, stops, cancels and deletes', async () => {
    const { api } = await setup();
    await api.addController('one');
    expect(await python(api, 'tour', GREETER, NOWHERE)).toEqual({
      version: '2.568.2',
      me: 'robot',
      up: true,
      colors: { team: null, 'team/stuck': 'notbuilt', 'team/构建 app': 'disabled' },
      first: [1, 'SUCCESS'],
      log: expect.stringMatching(/\nnew hello, 世界 & co\n.*Finished: SUCCESS\n$/s),
      running: [[2, 'one']],
      stopped: 'ABORTED',
      builds: [2, 1],
      why: [expect.stringContaining('nowhere')],
      cancelled: true,
      nodes: [[{ name: 'one', offline: true }], 'a new disk'],
      plugin: 'workflow-job',
      left: ['team', 'team/stuck'],
    });
    await api.controllerIs('one', { drained: false });
  });

  it('waits on a build whose controller is killed, and gets the result of its rerun', async () => {
    const { api } = await setup();
    const doomed = await api.addController('doomed');
    await api.saveJob('app', freestyle('sleep 600'));
    const waited = python(api, 'wait', 'app');
    // The client has seen it building.
    await until(() => api.logs.some(({ path }) => path === '/jenkins/job/app/1/api/json'));
    await doomed.crash();
    await api.addController('spare', { speed: 1000 });
    expect(await waited).toEqual({ number: 1, result: 'SUCCESS', log: expect.stringMatching(/Finished: SUCCESS\n$/) });
    expect((await api.read('/builds')).items).toMatchObject([
      { attempts: [{ status: 'lost' }, { controller: 'spare' }] },
    ]);
  });
});

describe('Jenkins Job Builder', () => {
  const definitions = (word: string, more = '') => `
- job: { name: team, project-type: folder }
- job:
    name: team/app
    description: 构建
    parameters: [{ string: { name: WHO, default: world } }]
    builders: [{ shell: 'echo "${word}, $WHO"' }]
${more}`;
  const FLOW = '- job: { name: flow, project-type: pipeline, sandbox: true, dsl: "echo \'flowing\'" }';

  it('creates and updates its jobs, deletes those that are gone, and leaves the others', async () => {
    const { api } = await setup();
    await api.addController('one');
    await api.saveJob('by-hand', freestyle('true'));
    const HOME = await temporaryFolder();
    const [settings, file] = [join(HOME, 'jobs.ini'), join(HOME, 'jobs.yaml')];
    await writeFile(
      settings,
      `[jenkins]\nurl=${api.url}/jenkins\nuser=robot\npassword=${api.token}\nquery_plugins_info=True\n`,
    );
    const builder = (...words: string[]) => run('jenkins-jobs', ['--conf', settings, ...words], { HOME });
    const jobs = async () => (await api.read('/jobs')).items.map(({ name }) => name);

    await writeFile(file, definitions('hello', FLOW));
    await builder('update', file);
    expect(await api.log(await api.run('flow'))).toContain('flowing');
    await writeFile(file, definitions('bye'));
    await builder('update', '--delete-old', file);
    expect(await api.log(await api.run('team/app'))).toContain('bye, world');
    expect(await jobs()).toEqual(['by-hand', 'team/app']);
    await builder('delete', 'team/app');
    expect(await jobs()).toEqual(['by-hand']);
  });
});

describe('the npm client', () => {
  it('creates, changes, builds, streams a log, stops, cancels and deletes', async () => {
    const { api, remote } = await setup();
    await api.addController('one');
    const { job, build, queue, node, plugin } = new Jenkins({
      baseUrl: remote.base.replace('//', `//robot:${api.token}@`),
    });
    const started = async (values: object) => {
      const item = await job.build({ name: 'app', parameters: values });
      return until(async () => (await queue.item(item)).executable?.number);
    };
    await job.create('app', GREETER);
    await expect(job.create('app', GREETER)).rejects.toThrow('is taken');
    await job.config('app', (await job.config('app')).replace('old', 'new'));
    await job.disable('app');
    await expect(started({ T: 0 })).rejects.toThrow('disabled');
    await job.enable('app');

    let log = '';
    const stream = build.logStream({ name: 'app', number: await started({ T: 0.5, WHO: '世界' }), delay: 50 });
    await once(
      stream.on('data', (text) => (log += text)),
      'end',
    );
    expect(log).toBe(await remote.text('/job/app/1/consoleText'));
    expect(log).toMatch(/new hello, 世界.*Finished: SUCCESS/s);

    await build.stop('app', await started({ T: 600 }));
    await until(async () => (await build.get('app', 'lastBuild')).result === 'ABORTED');
    await job.copy('app', 'stuck');
    await job.config('stuck', NOWHERE);
    const item = await job.build('stuck');
    expect(await queue.list()).toMatchObject([{ id: item, task: { name: 'stuck' } }]);
    await queue.cancel(item);
    expect(await queue.item(item)).toMatchObject({ cancelled: true });

    expect(await node.list()).toMatchObject([{ displayName: 'one', offline: false }]);
    expect(await plugin.list()).toContainEqual(expect.objectContaining({ shortName: 'workflow-job' }));
    await job.destroy('app');
    expect([await job.exists('app'), await job.list()]).toMatchObject([false, [{ name: 'stuck' }]]);
  });
});
