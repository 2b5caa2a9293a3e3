import { randomBytes } from 'node:crypto';
import http from 'node:http';
import https from 'node:https';
import { setTimeout } from 'node:timers/promises';
import { SimulatedJenkins, type SimulatorOptions } from '../../src/devtools/simulator';
import type { RealJenkins } from '../jenkins/real-jenkins';
import { ManualClock } from './manual-clock';
import { simulated } from './simulated-version';

const { JENKINS_URL, JENKINS_USER, JENKINS_TOKEN } = process.env;

export const REAL = Boolean(JENKINS_URL && JENKINS_USER && JENKINS_TOKEN);
export const PASSWORD = 'contract-password';
export const XML = { 'Content-Type': 'application/xml; charset=utf-8' };
export const FORM = { 'Content-Type': 'application/x-www-form-urlencoded' };

const POLL_MS = 50;
const POLL_TIMEOUT_MS = 150_000;

export const basic = (user: string, secret: string) => `Basic ${Buffer.from(`${user}:${secret}`).toString('base64')}`;

export interface ContractResponse {
  status: number;
  headers: http.IncomingHttpHeaders;
  bytes: Buffer;
  text: string;
}

/** The Jenkins under test: a fresh simulator on a manual clock, or the real one named by the environment. */
export class ContractController {
  private constructor(
    readonly url: string,
    readonly user: string,
    readonly token: string,
    /** Goes before the name of every top-level job, to keep clear of whatever else a real Jenkins holds. */
    readonly prefix: string,
    private readonly simulation?: { jenkins: SimulatedJenkins; clock: ManualClock },
    private readonly own?: RealJenkins,
  ) {}

  static async open(options: SimulatorOptions = {}) {
    if (!REAL) return ContractController.simulate(options);
    if (process.env.JEST_WORKER_ID !== '1') throw new Error('Use --runInBand: these tests need Jenkins to themselves');
    const prefix = `contract${randomBytes(4).toString('hex')}-`;
    return new ContractController(JENKINS_URL!.replace(/\/$/, ''), JENKINS_USER!, JENKINS_TOKEN!, prefix);
  }

  static async simulate(options: SimulatorOptions = {}) {
    const clock = new ManualClock();
    const jenkins = await SimulatedJenkins.start({ password: PASSWORD, clock, ...simulated, ...options });
    return new ContractController(new URL(jenkins.url).origin, 'admin', jenkins.token, '', { jenkins, clock });
  }

  /** A real Jenkins that serves only this scenario, and so may be stopped. */
  static own(jenkins: RealJenkins) {
    return new ContractController(new URL(jenkins.url).origin, 'admin', jenkins.token, '', undefined, jenkins);
  }

  get process() {
    return this.own ?? this.simulator;
  }

  async kill(signal: 'SIGKILL' | 'SIGTERM') {
    if (this.own) await this.own.kill(signal);
    else await (signal === 'SIGKILL' ? this.simulator.crash() : this.simulator.shutDown());
  }

  get real() {
    return !this.simulation;
  }

  get simulator() {
    if (!this.simulation) throw new Error('This needs the simulator');
    return this.simulation.jenkins;
  }

  /** A header that is null is left out. Redirects are not followed. */
  send(
    method: string,
    path: string,
    headers: Record<string, string | null> = {},
    body?: string,
  ): Promise<ContractResponse> {
    const all = Object.entries({ Authorization: basic(this.user, this.token), ...headers });
    const { pathname, protocol } = new URL(this.url);
    const options = {
      // Jenkins closes a connection after some refusals, and a pooled one would fail the next request.
      agent: false,
      method,
      path: pathname.replace(/\/$/, '') + path,
      headers: Object.fromEntries(all.filter(([, value]) => value !== null)),
    };
    return new Promise((resolve, reject) => {
      const request = (protocol === 'https:' ? https : http).request(this.url, options, (response) => {
        const chunks: Buffer[] = [];
        response.on('data', (chunk) => chunks.push(chunk)).on('error', reject);
        response.on('end', () => {
          const bytes = Buffer.concat(chunks);
          resolve({ status: response.statusCode!, headers: response.headers, bytes, text: bytes.toString() });
        });
      });
      request.on('error', reject).end(body);
    });
  }

  async json(path: string, tree: string) {
    const { status, text } = await this.send('GET', `${path}/api/json?tree=${tree}`);
    return status === 200 ? JSON.parse(text) : undefined;
  }

  async version(contextPath = '') {
    if (!this.real) return simulated.version;
    return String((await this.send('GET', `${contextPath}/api/json?tree=mode`)).headers['x-jenkins']);
  }

  async log(build: string) {
    return (await this.send('GET', `${build}/consoleText`)).text;
  }

  /** Lets a scenario's own time go by, such as the five minutes after which a queue item is forgotten. */
  async pass(ms: number) {
    await (this.simulation ? this.simulation.clock.advance(ms) : setTimeout(ms));
  }

  /** Lets time pass until the probe gives something truthy, and returns that. Returns nothing if it never does. */
  async poll<T>(probe: () => T | Promise<T>, timeoutMs = POLL_TIMEOUT_MS) {
    const clock = this.simulation?.clock;
    const deadline = (clock ?? Date).now() + timeoutMs;
    do {
      const found = await probe();
      if (found) return found;
    } while (clock ? await clock.step(deadline) : await setTimeout(POLL_MS, Date.now() < deadline));
    return undefined;
  }

  async until<T>(what: string, probe: () => T | Promise<T>) {
    const found = await this.poll(probe);
    if (!found) throw new Error(`Gave up waiting until ${what}`);
    return found;
  }

  async finished(build: string): Promise<string> {
    return this.until(`${build} has finished`, async () => {
      const run = await this.json(build, 'building,inProgress,result');
      return run && !run.building && !run.inProgress && run.result;
    });
  }

  async logged(build: string, pattern: string | RegExp) {
    const fits = (log: string) => (typeof pattern === 'string' ? log.includes(pattern) : pattern.test(log));
    await this.until(`the log of ${build} has ${pattern}`, async () => fits(await this.log(build)));
  }

  async idle() {
    await this.until('the queue is empty and no build runs', async () => {
      const { items } = await this.json('/queue', 'items[id]');
      const { computer } = await this.json('/computer', 'computer[idle,executors[idle]]');
      const { jobs } = await this.json('', 'jobs[color]');
      const nodesIdle = computer.every((node) => node.idle && node.executors.every(({ idle }) => idle));
      return items.length === 0 && nodesIdle && !jobs.some(({ color }) => color?.endsWith('_anime'));
    });
  }

  /** Returns the path of the job. */
  async create(name: string, xml: string) {
    const { status } = await this.send('POST', `/createItem?name=${this.prefix}${name}`, XML, xml);
    if (status !== 200) throw new Error(`Creating ${name} gave ${status}`);
    return `/job/${this.prefix}${name}`;
  }

  trigger(job: string, values?: Record<string, string>) {
    const path = `${job}/${values ? 'buildWithParameters' : 'build'}?delay=0sec`;
    return this.send('POST', path, FORM, new URLSearchParams(values).toString());
  }

  async close() {
    if (this.simulation) return this.simulator.close();
    if (this.own) return this.own.kill();
    const { jobs } = await this.json('', 'jobs[name]');
    for (const { name } of jobs.filter((job) => job.name.startsWith(this.prefix))) {
      await this.send('POST', `/job/${encodeURIComponent(name)}/doDelete`);
    }
    // On an older Jenkins, a Pipeline that was killed keeps its executor.
    for (const executor of [0, 1]) await this.send('POST', `/computer/(built-in)/executors/${executor}/stop`);
    await this.send('POST', '/cancelQuietDown');
    const node = await this.json('/computer/(built-in)', 'temporarilyOffline');
    if (node.temporarilyOffline) await this.send('POST', '/computer/(built-in)/toggleOffline');
    await this.idle();
  }
}
