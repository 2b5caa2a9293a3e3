import { spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { closeSync, existsSync, openSync, readFileSync } from 'node:fs';
import { cp, mkdir, readFile, writeFile } from 'node:fs/promises';
import { dirname, join, parse } from 'node:path';
import { pathToFileURL } from 'node:url';
import { isListening } from '../../rig/net.mjs';
import { onCleanup, temporaryFolder } from '../support/cleanup';
import { freePort } from '../support/own-servers';
import { patience, until } from '../support/until';

const { JENKINS_WAR, JENKINS_PLUGINS, JENKINS_JAVA = 'java' } = process.env;
const START_MS = 600_000;

jest.setTimeout(1_200_000);
// The stories that are shared with the simulator wait for a real Jenkins here.
patience.ms = 240_000;

/** For conditions that wait on a real Jenkins, which is slow while its JVM is cold. */
export const slowly = <T>(check: () => T | Promise<T>) => until(check);

const setUp = (token: string, executors: number, password: string) => `
def jenkins = jenkins.model.Jenkins.get()
if (jenkins.securityRealm instanceof hudson.security.HudsonPrivateSecurityRealm) return
jenkins.securityRealm = new hudson.security.HudsonPrivateSecurityRealm(false, false, null)
def admin = jenkins.securityRealm.createAccount('admin', '${password}')
admin.getProperty(jenkins.security.ApiTokenProperty).addFixedNewToken('tests', '${token}')
admin.save()
jenkins.authorizationStrategy = new hudson.security.FullControlOnceLoggedInAuthorizationStrategy(allowAnonymousRead: false)
jenkins.numExecutors = ${executors}
jenkins.save()
`;

/** Makes the user "lesser", who is no administrator, and prints its token. */
export const LESSER_USER = `
def strategy = new hudson.security.GlobalMatrixAuthorizationStrategy()
strategy.add(Jenkins.ADMINISTER, 'admin')
[Jenkins.READ, Item.READ, Item.CREATE, Item.CONFIGURE, Item.BUILD, Item.CANCEL, Item.DELETE].each { strategy.add(it, 'lesser') }
Jenkins.get().authorizationStrategy = strategy
def user = Jenkins.get().securityRealm.createAccount('lesser', UUID.randomUUID().toString())
print user.getProperty(jenkins.security.ApiTokenProperty).tokenStore.generateNewToken('tests').plainValue
user.save()
Jenkins.get().save()`;

export interface RealJenkinsOptions {
  executors?: number;
  /** By file name, for `init.groovy.d`. They run after the set-up. */
  initScripts?: Record<string, string>;
  environment?: Record<string, string>;
  /** All, none, or those of these names. Without Pipeline and git it starts several times as fast. */
  plugins?: boolean | string[];
  contextPath?: string;
  /** The API token of `admin`, for controllers that share a login. */
  token?: string;
  /** Its home, in which it stays up after the test, and is found again by the next. */
  keepIn?: string;
  password?: string;
}

/** The Jenkins in JENKINS_WAR with the plugins in JENKINS_PLUGINS, on loopback and offline, until the test ends. */
export class RealJenkins {
  private pid?: number;
  private isKept = false;

  private constructor(
    readonly home: string,
    readonly url: string,
    readonly token: string,
    readonly password: string,
    private readonly environment: Record<string, string>,
  ) {}

  /** What it has printed, across restarts. */
  get printed() {
    return readFileSync(join(this.home, 'printed.log'), 'utf8');
  }

  /** A process that has ended, and that nobody has waited for, has no command line. */
  get running() {
    try {
      return readFileSync(`/proc/${this.pid}/cmdline`, 'utf8').includes(`--httpPort=${new URL(this.url).port}`);
    } catch {
      return false;
    }
  }

  static async start({
    executors = 2,
    initScripts = {},
    environment = {},
    plugins = true,
    contextPath = '',
    token = `11${randomBytes(16).toString('hex')}`,
    keepIn,
    password = randomBytes(16).toString('hex'),
  }: RealJenkinsOptions = {}) {
    if (!JENKINS_WAR || !JENKINS_PLUGINS)
      throw new Error('Set JENKINS_WAR and JENKINS_PLUGINS; see docs/internals/testing.md');
    if (keepIn && existsSync(join(keepIn, 'kept.json'))) {
      const kept = JSON.parse(await readFile(join(keepIn, 'kept.json'), 'utf8'));
      const found: RealJenkins = Object.assign(
        new RealJenkins(keepIn, kept.url, kept.token, kept.password, environment),
        kept,
      );
      if (!found.running) await found.boot();
      return found;
    }
    const jenkins = new RealJenkins(
      keepIn || (await temporaryFolder()),
      `http://127.0.0.1:${await freePort()}${contextPath}`,
      token,
      password,
      environment,
    );
    jenkins.isKept = Boolean(keepIn);
    if (!keepIn) onCleanup(() => jenkins.kill());
    const filter = (path: string) =>
      path === JENKINS_PLUGINS || plugins === true || [plugins].flat().includes(parse(path).name);
    await cp(JENKINS_PLUGINS, join(jenkins.home, 'plugins'), { recursive: true, dereference: true, filter });
    await mkdir(join(jenkins.home, 'init.groovy.d'), { recursive: true });
    for (const [name, text] of Object.entries({
      '0-set-up.groovy': setUp(token, executors, jenkins.password),
      ...initScripts,
    }))
      await writeFile(join(jenkins.home, 'init.groovy.d', name), text);
    await jenkins.boot();
    return jenkins;
  }

  /** Also starts it again after `kill`. */
  async boot() {
    const properties = [
      'jenkins.install.runSetupWizard=false',
      'jenkins.model.Jenkins.slaveAgentPort=-1',
      'hudson.model.UpdateCenter.never=true',
      `hudson.model.UpdateCenter.updateCenterUrl=${pathToFileURL(this.home).href}/`,
      'hudson.model.DownloadService.never=true',
      'hudson.model.UsageStatistics.disabled=true',
      'hudson.plugins.git.GitSCM.ALLOW_LOCAL_CHECKOUT=true',
    ].map((property) => `-D${property}`);
    const jvm = ['-Xmx768m', '-XX:TieredStopAtLevel=1', '-XX:+UseSerialGC', ...properties];
    const { port, pathname } = new URL(this.url);
    const listener = ['--httpListenAddress=127.0.0.1', `--httpPort=${port}`];
    if (pathname !== '/') listener.push(`--prefix=${pathname}`);
    const env = { PATH: process.env.PATH, LANG: 'C.UTF-8', JENKINS_HOME: this.home, ...this.environment };
    const output = openSync(join(this.home, 'printed.log'), 'a');
    const from = this.printed.length;
    const child = spawn(JENKINS_JAVA, [...jvm, '-jar', JENKINS_WAR, ...listener], {
      env,
      stdio: ['ignore', output, output],
      detached: this.isKept,
    });
    closeSync(output);
    this.pid = child.pid;
    if (this.isKept) {
      child.unref();
      await writeFile(join(this.home, 'kept.json'), JSON.stringify(this));
      await writeFile(join(this.home, 'pid'), `${this.pid}\n`);
      await writeFile(join(dirname(this.home), 'stop'), 'cd "$(dirname "$0")" && kill $(cat */pid) && rm */pid\n');
    }
    await until(() => child.exitCode !== null || this.printed.includes('is fully up and running', from), START_MS);
    if (child.exitCode !== null) throw new Error(`Jenkins did not start:\n${this.printed.slice(-4000)}`);
    await slowly(async () => (await this.send('/api/json')).ok);
  }

  /** SIGTERM shuts it down cleanly, as a service manager does. */
  async kill(signal: 'SIGKILL' | 'SIGTERM' = 'SIGKILL') {
    if (this.running) process.kill(this.pid, signal);
    await until(
      async () => !this.running && !(await isListening({ port: Number(new URL(this.url).port), host: '127.0.0.1' })),
    );
  }

  send(path: string, init: RequestInit = {}) {
    const authorization = `Basic ${Buffer.from(`admin:${this.token}`).toString('base64')}`;
    return fetch(this.url + path, { redirect: 'manual', ...init, headers: { authorization, ...init.headers } });
  }

  json = async (path: string, tree: string) =>
    (await this.send(`${path}/api/json?tree=${encodeURIComponent(tree)}`)).json();

  /** Starts a real agent's process, which talks over its standard streams and so ends with Jenkins. */
  async connectAgent(name: string, label = name) {
    const printed = await this.script(`
      def jenkins = Jenkins.get()
      def agent = jenkins.getNode('${name}')
      if (!agent) {
        agent = new hudson.slaves.DumbSlave('${name}', new File(jenkins.rootDir, '${name}').path, new hudson.slaves.JNLPLauncher())
        agent.labelString = '${label}'
        agent.numExecutors = 4
        jenkins.addNode(agent)
      }
      def java = System.getProperty('java.home') + '/bin/java'
      def jar = hudson.remoting.Which.jarFile(hudson.remoting.Launcher).path
      def cache = new File(jenkins.rootDir, 'jars').path
      def builder = new ProcessBuilder(java, '-Xmx128m', '-XX:TieredStopAtLevel=1', '-jar', jar, '-jar-cache', cache)
      def process = builder.redirectError(ProcessBuilder.Redirect.DISCARD).start()
      agent.toComputer().setChannel(process.inputStream, process.outputStream, OutputStream.nullOutputStream(), null)
      print agent.toComputer().online`);
    expect(printed).toBe('true');
  }

  /** What the Groovy prints in the script console. */
  script = async (script: string) =>
    (await this.send('/scriptText', { method: 'POST', body: new URLSearchParams({ script }) })).text();
}
