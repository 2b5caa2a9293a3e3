import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { setTimeout as delay } from 'node:timers/promises';
import { Webhook as Verifier } from 'standardwebhooks';
import { BuildDto } from '../../builds/lifecycle/builds.dto';
import { makeWebhookSecret } from '../../callbacks/webhooks/standard-webhooks';
import { ControllerDto } from '../../fleet/controllers/controllers.dto';
import { JenkinsClient } from '../../jenkins/client/jenkins-client';
import { type JenkinsAccess, nullIfMissing } from '../../jenkins/client/jenkins-http';
import { StartError } from '../../platform/config/settings';
import { messageOf } from '../../platform/logging/log';
import { SimulatedJenkins } from '../simulator';
import type { DemoClient } from './demo-client';
import type { Simulators } from './demo.module';
import { SAMPLE_CONTROLLERS, SAMPLE_JOBS, SAMPLE_TENANTS } from './sample-fleet';
import { GREETING } from './sample-job-xml';
import { fillSlots, keepBusy } from './traffic';

const BUILDS_TIMEOUT_MS = 60_000;

const say = (subject: string, words: string) => console.log(`  ${subject.padEnd(24)} ${words}`);
const titleOf = ({ job, number }: BuildDto) => `${job} #${number}`;

/** Sets the demo up through the scheduler's API, as any client would, and prints what happens. */
export class DemoTour {
  private readonly undo: (() => unknown)[] = [];
  private readonly unfinished = new Set<number>();
  private readonly ended = new Set<number>();
  private readonly closing = new AbortController();
  private printsEvents = true;

  constructor(
    private readonly call: DemoClient,
    private readonly simulators: Simulators,
  ) {}

  async run(real: JenkinsAccess | undefined, addHistory: () => Promise<number>): Promise<void> {
    console.log('\nControllers');
    for (const [name, { executors, capabilities }] of Object.entries(SAMPLE_CONTROLLERS)) {
      const jenkins = await SimulatedJenkins.start({ executors });
      this.undo.push(() => jenkins.close());
      this.simulators.set(name, jenkins);
      await this.call('PUT', `controllers/${name}`, {
        url: jenkins.url,
        username: 'admin',
        apiToken: jenkins.token,
        capabilities,
      });
      const tools = Object.entries(capabilities.tools).map(([tool, versions]) => `${tool} ${versions.join(' and ')}`);
      say(name, [...capabilities.labels, ...tools].join(', '));
    }
    const realJobs = real ? [await this.addReal(real)] : [];
    for (const [name, tenant] of Object.entries(SAMPLE_TENANTS)) await this.call('PUT', `tenants/${name}`, tenant);
    for (const [name, { configXml, requires, tenant }] of Object.entries(SAMPLE_JOBS))
      await this.call('PUT', `jobs/${encodeURIComponent(name)}`, { configXml, requires }, tenant);
    await this.listen();

    console.log('\nBuilds');
    say('the past month', `${(await addHistory()).toLocaleString('en')} simulated builds`);
    await this.showBuilds(['hello', ...realJobs]);
    this.printsEvents = false;
    await fillSlots(this.call);
    keepBusy(this.call, this.closing.signal).catch(() => undefined);
  }

  private async showBuilds(jobs: string[]): Promise<void> {
    const stuck = await this.call<BuildDto>('POST', 'builds', { job: 'legacy' });
    say(titleOf(stuck), `waits: ${stuck.waiting?.message}`);
    for (const job of jobs) this.unfinished.add((await this.call<BuildDto>('POST', 'builds', { job })).id);
    const until = performance.now() + BUILDS_TIMEOUT_MS;
    while ([...this.unfinished].some((id) => !this.ended.has(id)) && performance.now() < until) await delay(50);
    for (const id of this.unfinished) {
      const build = await this.call<BuildDto>('GET', `builds/${id}`);
      if (!build.finishedAt)
        say(titleOf(build), `is still ${build.status}: ${build.waiting?.message ?? 'see its log'}`);
    }
  }

  /** Ends a `run` that is under way, and removes what it made. */
  async close(): Promise<void> {
    this.closing.abort();
    this.unfinished.clear();
    for (const step of this.undo.splice(0).reverse()) await step();
  }

  /** Only one job, with a name of its own, goes to a real Jenkins. */
  private async addReal(access: JenkinsAccess): Promise<string> {
    const { url, username, secret: apiToken } = access;
    const controller = await this.call<ControllerDto>('PUT', 'controllers/your-jenkins', {
      url,
      username,
      apiToken,
      capabilities: { labels: ['real'] },
    });
    if (controller.state !== 'up') throw new StartError(`JENKINS_URL is ${controller.problem}.`);
    const job = `jsched-demo-${randomBytes(3).toString('hex')}`;
    await this.call('PUT', `jobs/${job}`, { configXml: GREETING, requires: { labels: 'real' } });
    say('your-jenkins', `Jenkins ${controller.version} at ${url}; the job ${job} is put there until you stop`);
    this.undo.push(async () => {
      const client = new JenkinsClient(access);
      await client.jobs
        .delete(job)
        .catch(nullIfMissing)
        .catch((error: unknown) => say(job, `was not deleted: ${messageOf(error)}`));
      client.close();
    });
    return job;
  }

  private async listen(): Promise<void> {
    const secret = makeWebhookSecret();
    const receiver = createServer((request, response) => {
      text(request)
        .then((body) => {
          const { type, data } = new Verifier(secret).verify(body, request.headers as Record<string, string>) as {
            type: string;
            data: BuildDto;
          };
          const what = type === 'build.started' ? `placed on ${data.attempts.at(-1)?.controller}` : data.status;
          if (this.printsEvents) say(titleOf(data), `${what.padEnd(24)} called back with ${type}, signature verified`);
          if (this.printsEvents && data.finishedAt) this.ended.add(data.id);
          response.end();
        })
        .catch(() => response.writeHead(400).end());
    });
    await once(receiver.listen(0, '127.0.0.1'), 'listening');
    this.undo.push(() => receiver.close().closeAllConnections());
    await this.call('PUT', 'webhooks/demo', {
      url: `http://127.0.0.1:${(receiver.address() as AddressInfo).port}/`,
      secret,
    });
  }
}
