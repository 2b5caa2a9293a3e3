import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { get } from 'node:https';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { ContractController, XML } from '../../../test/contract/contract-controller';
import { freestyle, git, parameters, pipeline, shell } from '../../../test/support/job-xml';
import { DEFAULT_PLUGINS, type SimulatorOptions } from './';

let jenkins: ContractController;
afterEach(() => jenkins.close());

async function build(options: SimulatorOptions, xml: string, values?: Record<string, string>) {
  jenkins = await ContractController.simulate(options);
  await jenkins.trigger(await jenkins.create('a', xml), values);
  return { result: await jenkins.finished('/job/a/1'), log: await jenkins.log('/job/a/1') };
}

const GRADLE = '<project><builders><hudson.plugins.gradle.Gradle/></builders></project>';
const REPOSITORY = 'https://git.example/app.git';

async function revisions() {
  const { actions } = await jenkins.json('/job/a/1', 'actions[lastBuiltRevision[SHA1],remoteUrls]');
  return actions.flatMap((action) => (action.remoteUrls ? [...action.remoteUrls, action.lastBuiltRevision.SHA1] : []));
}

test.each([
  ['the shell command make', freestyle('echo fine\nmake all')],
  ['this shell syntax: echo $((1 + 1))', freestyle('echo $((1 + 1))')],
  ['the interpreter /usr/bin/python3', freestyle('#!/usr/bin/python3\nprint(1)')],
  ['the step hudson.plugins.gradle.Gradle', GRADLE],
  ['the step junit', pipeline("try { junit 'a.xml' } catch (e) { echo 'hidden' }")],
  ['line 2 of this script: def f(x) {}', pipeline("echo 'a'\ndef f(x) {}")],
  ['the agent docker', pipeline("pipeline { agent { docker 'node' }; stages {} }")],
])('it fails an execution rather than skip %s', async (what, xml) => {
  const { result, log } = await build({ plugins: [...DEFAULT_PLUGINS, 'gradle'] }, xml);
  expect(result).toBe('FAILURE');
  expect(log).toContain(`The simulated Jenkins does not understand ${what}\n`);
});

test('a Pipeline step fails when its plugin is missing', async () => {
  const plugins = DEFAULT_PLUGINS.filter((name) => name !== 'pipeline-input-step');
  expect((await build({ plugins }, pipeline("input 'Go?'"))).log).toContain("No such DSL method 'input'");
});

test('labels let a job run', async () => {
  const xml = freestyle('echo $NODE_LABELS', '<assignedNode>docker &amp;&amp; !arm</assignedNode>');
  expect((await build({ labels: ['docker'] }, xml)).log).toContain('\nbuilt-in docker\n');
});

test('speed divides sleeps', async () => {
  await build({ speed: 100 }, freestyle('sleep 100'));
  const [{ startedAt, finishedAt }] = jenkins.simulator.executions;
  expect(Math.round((finishedAt! - startedAt) / 1000)).toBe(1);
});

test('printf takes hexadecimal escapes', async () => {
  await build({}, freestyle("printf 'a\\xffb'"));
  const { bytes } = await jenkins.send('GET', '/job/a/1/consoleText');
  expect(bytes.includes(Buffer.from([0x61, 0xff, 0x62]))).toBe(true);
});

test('a Maven job runs the steps around Maven', async () => {
  const steps = `<prebuilders>${shell('echo before')}</prebuilders><postbuilders>${shell('echo after')}</postbuilders>`;
  const maven = '<goals>verify</goals><aggregatorStyleBuild>true</aggregatorStyleBuild>';
  const { result, log } = await build({}, `<maven2-moduleset>${maven}${steps}</maven2-moduleset>`);
  expect(result).toBe('SUCCESS');
  expect(log).toMatch(/\nbefore\nExecuting Maven: verify .*\nafter\n/s);
});

test('a Maven job that builds its modules apart succeeds without running a step', async () => {
  const { result } = await build(
    {},
    `<maven2-moduleset><prebuilders>${shell('false')}</prebuilders></maven2-moduleset>`,
  );
  expect(result).toBe('SUCCESS');
});

test('a branch that is a parameter can name the commit to build', async () => {
  const sha = 'c0ffee'.padEnd(40, '0');
  const xml = freestyle('echo $GIT_COMMIT', parameters('REF') + git(REPOSITORY, '${REF}'));
  expect((await build({}, xml, { REF: sha })).log).toContain(`\n${sha}\n`);
  expect(await revisions()).toEqual([REPOSITORY, sha]);
});

test.each([
  [{ [REPOSITORY]: 'node { checkout scm }' }, 'SUCCESS'],
  [{ 'ci/Jenkinsfile': "pipeline { agent any; stages { stage('s') { steps { unstable 'x' } } } }" }, 'UNSTABLE'],
])('a Pipeline from SCM finds its script in %j', async (jenkinsfiles, result) => {
  const definition = `<definition class="org.jenkinsci.plugins.workflow.cps.CpsScmFlowDefinition">
    ${git(REPOSITORY, '*/main')}<scriptPath>ci/Jenkinsfile</scriptPath><lightweight>true</lightweight></definition>`;
  expect((await build({ jenkinsfiles }, `<flow-definition>${definition}</flow-definition>`)).result).toBe(result);
  expect(await revisions()).toEqual([REPOSITORY, expect.stringMatching(/^[\da-f]{40}$/)]);
});

test('an older Jenkins answers a request for multipart with plain text', async () => {
  await build({ version: '2.528.3' }, freestyle('true'));
  const { headers } = await jenkins.send('GET', '/job/a/1/logText/progressiveText', { Accept: 'multipart/form-data' });
  expect(headers).toMatchObject({ 'content-type': 'text/plain;charset=utf-8', 'x-text-size': expect.any(String) });
});

test('a secret that was read back still works there, and is a literal elsewhere', async () => {
  await build({}, freestyle('true', '<authToken>secret</authToken>'));
  const { text } = await jenkins.send('GET', '/job/a/config.xml');
  const other = await ContractController.simulate();
  const statuses: number[] = [];
  for (const each of [jenkins, other]) {
    statuses.push((await each.send('POST', `${await each.create('b', text)}/build?token=secret`)).status);
  }
  await other.close();
  expect(text).not.toContain('secret');
  expect(statuses).toEqual([201, 403]);
});

test.each([
  ['Overall/Read', 'GET', '/api/json', 403],
  ['Overall/Read', 'GET', '/whoAmI/api/json', 200],
  ['Overall/SystemRead', 'GET', '/pluginManager/api/json', 403],
  ['Job/Create', 'POST', '/createItem?name=b', 403],
  ['Job/Read', 'GET', '/job/a/api/json', 404],
  ['Job/Configure', 'POST', '/job/a/config.xml', 403],
  ['Job/Build', 'POST', '/job/a/build', 403],
  ['Job/Build', 'POST', '/job/a/build?token=t', 201],
])('without %s, %s %s gives %i', async (permission, method, path, status) => {
  jenkins = await ContractController.simulate({ deny: [permission] });
  await jenkins.send('POST', '/createItem?name=a', XML, freestyle('true', '<authToken>t</authToken>'));
  expect((await jenkins.send(method, path)).status).toBe(status);
});

test('it serves TLS', async () => {
  const directory = mkdtempSync(join(tmpdir(), 'simulator-'));
  const request = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key -out cert';
  const subject = '-subj /CN=simulated -addext subjectAltName=IP:127.0.0.1';
  execFileSync('openssl', `${request} ${subject}`.split(' '), { cwd: directory, stdio: 'ignore' });
  const [key, cert] = ['key', 'cert'].map((name) => readFileSync(join(directory, name)));
  rmSync(directory, { recursive: true });

  jenkins = await ContractController.simulate({ tls: { key, cert } });
  const { url, token } = jenkins.simulator;
  const [response] = await once(get(`${url}/api/json`, { ca: cert, auth: `admin:${token}` }), 'response');
  expect(response.resume().statusCode).toBe(200);
});
