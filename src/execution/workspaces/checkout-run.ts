import { setTimeout as delay } from 'node:timers/promises';
import type { Execution } from '../../jenkins/client/execution-calls';
import type { JenkinsClient } from '../../jenkins/client/jenkins-client';
import type { JobCopySpec } from '../../jenkins/job-xml/copy/job-copy';
import { NotLeader, type Term } from '../../platform/leadership/term';
import { jobXmlThreads } from '../../jenkins/job-xml/job-xml-threads';
import { readLiveJob } from '../../jenkins/job-xml/read-live-job';

const LOOK_MS = 500;
const HURRIED_LOOK_MS = 50;
const LONGEST_MS = 3_600_000;

/** One run of the job `name`, which only fetches the code of `job`, from pushing it to the end of its execution. */
export class CheckoutRun {
  private readonly yielding = new AbortController();

  constructor(
    private readonly term: Term,
    private readonly client: JenkinsClient,
    private readonly job: string,
    readonly name: string,
    private readonly marker: string,
  ) {}

  get yielded(): boolean {
    return this.yielding.signal.aborted;
  }

  /** Stops it as soon as can be. */
  giveWay(): void {
    this.yielding.abort();
  }

  /** Returns what stands against it on the controller, if anything does. */
  async begin(tenant: string, recipe: JobCopySpec, values: Record<string, string> = {}): Promise<string | null> {
    const { client, name, marker, term } = this;
    const { installationId, jobId } = recipe.stamp;
    const [ofJob, own] = await Promise.all([client.jobs.config(this.job), client.jobs.config(name)]);
    for (const [taken, xml] of [
      [this.job, ofJob],
      [name, own],
    ] as const) {
      const stamp = xml ? (await readLiveJob(tenant, xml, taken)).stamp : recipe.stamp;
      if (stamp?.installationId !== installationId || stamp.jobId !== jobId)
        return `the controller has another job named "${taken}", whose workspace is left alone`;
    }
    const copy = await jobXmlThreads.run(tenant, 'makeCopy', recipe);
    if (!term.active) throw new NotLeader();
    await (own ? client.jobs.update(name, copy) : client.jobs.create(name, copy));
    if (!term.active) throw new NotLeader();
    if (!this.yielded) await client.jobs.trigger(name, { marker, token: recipe.triggerToken, values });
    return null;
  }

  /** Returns the execution once it has ended, or null if there never was one. */
  async follow(): Promise<(Execution & { job: string }) | null> {
    const { client, name: job, marker, term } = this;
    const until = performance.now() + LONGEST_MS;
    let execution = await this.awaitExecution();
    // The git plugin queues further builds of a job whose branch pattern matches several branches.
    if (execution) await client.jobs.disable(job);
    for (let stopped = false; execution && !execution.result;) {
      const ref = { job, number: execution.number };
      if (!stopped && (this.yielded || performance.now() > until)) {
        await client.executions.stop(ref, 'stop');
        stopped = true;
      }
      await this.pause(LOOK_MS);
      if (!term.active) throw new NotLeader();
      execution = await client.executions.get(ref);
    }
    return execution?.marker === marker ? { ...execution, job } : null;
  }

  /** A free executor takes it at once. If none does, it is withdrawn, as builds may need the next. */
  private async awaitExecution(): Promise<Execution | null> {
    const { client, name, marker } = this;
    const find = () => client.executions.findByMarker(name, marker, false);
    for (const until = performance.now() + 10 * LOOK_MS; !this.yielded && performance.now() < until;) {
      const execution = await find();
      if (execution) return execution;
      await this.pause(HURRIED_LOOK_MS);
    }
    if ((await client.jobs.config(name)) === null) return null;
    await client.jobs.disable(name);
    // An item that has just left the queue shows as an execution a moment later.
    await delay(2 * HURRIED_LOOK_MS);
    return find();
  }

  private async pause(ms: number): Promise<void> {
    if (this.yielded) await delay(HURRIED_LOOK_MS);
    else await delay(ms, undefined, { signal: this.yielding.signal }).catch(() => undefined);
  }
}
