import { execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { SimulatorOptions } from '../../src/devtools/simulator';
import { accessTo, bodyOf, startJenkins } from '../support/api';
import { byHand } from '../support/by-hand';
import { onCleanup, temporaryFolder } from '../support/cleanup';
import { git, typedParameters } from '../support/job-xml';
import { startScheduler } from '../support/scheduler';
import { until } from '../support/until';
import { simulated } from './simulated-version';

const { JENKINS_URL, JENKINS_USER = 'admin', JENKINS_TOKEN } = process.env;

/** A scheduler with one controller: JENKINS_URL, or without that or `real` a simulated one. */
export async function controller(
  { real = true, ...options }: SimulatorOptions & { real?: boolean } = {},
  environment = {},
) {
  const jenkins =
    real && JENKINS_URL
      ? { url: JENKINS_URL, user: JENKINS_USER, token: JENKINS_TOKEN }
      : await startJenkins({ speed: 5, ...simulated, ...options }).then(({ url, token }) => ({
          url,
          token,
          user: 'admin',
        }));
  const api = await startScheduler(environment);
  const access = { ...accessTo(jenkins), username: jenkins.user };
  bodyOf(await api.put('/controllers/one', { ...access, apiToken: options.password ?? jenkins.token }));
  const job = `kinds-${randomBytes(4).toString('hex')}`;
  onCleanup(() => byHand(jenkins, `/job/${job}/doDelete`).catch(() => undefined));

  /** A build, with the lines of its log that begin with `=`. */
  async function run(parameters = {}, name = job) {
    const { id } = await api.submit(name, { parameters });
    await until(async () => (await api.read(`/builds/${id}`)).finishedAt, 120_000);
    const [build, log] = [await api.read(`/builds/${id}`), await api.log({ id })];
    return { ...build, log, said: log.match(/(?<=^=).*/gm) ?? [] };
  }
  return { api, jenkins, job, run };
}

/** The simulator builds any commit id that it is given, and finds the Jenkinsfile by its path. */
export async function repository(jenkinsfile = '') {
  const url = await temporaryFolder();
  const inside = (...words: string[]) =>
    execFileSync('git', ['-c', 'user.name=test', '-c', 'user.email=test@example.com', ...words], { cwd: url })
      .toString()
      .trim();
  const pom = '<modelVersion>4.0.0</modelVersion><groupId>g</groupId><artifactId>a</artifactId><version>1</version>';
  await writeFile(join(url, 'pom.xml'), `<project>${pom}<packaging>pom</packaging></project>`);
  await writeFile(join(url, 'Jenkinsfile'), jenkinsfile);
  inside('init', '--quiet', '--initial-branch=main');
  inside('add', '.');
  for (const message of ['first', 'second']) inside('commit', '--quiet', '--allow-empty', '-m', message);
  return { url, first: inside('rev-parse', 'HEAD~'), jenkinsfiles: { Jenkinsfile: jenkinsfile } };
}

export const REF = typedParameters({ String: { REF: '<defaultValue>main</defaultValue>' } });

export const fromScm = (url: string, lightweight: boolean) => `<flow-definition>${REF}
  <definition class="org.jenkinsci.plugins.workflow.cps.CpsScmFlowDefinition">${git(url, '${REF}')}
    <scriptPath>Jenkinsfile</scriptPath><lightweight>${lightweight}</lightweight>
  </definition></flow-definition>`;
