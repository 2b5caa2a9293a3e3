import { setTimeout as delay } from 'node:timers/promises';
import type { Execution } from '../../jenkins/client/execution-calls';
import type { JenkinsClient } from '../../jenkins/client/jenkins-client';
import type { JobCopySpec } from '../../jenkins/job-xml/copy/job-copy';
import { jobXmlThreads } from '../../jenkins/job-xml/job-xml-threads';
import { readLiveJob } from '../../jenkins/job-xml/read-live-job';
import { NotLeader, type Term } from '../../platform/leadership/term';

const CHECK_EVERY_MS = 500;
const QUICK_CHECK_MS = 50;
const CHECKOUT_TIMEOUT_MS = 3_600_000;

/** Pushes, triggers and follows the helper job `name`, which only checks out the code of `job`. */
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

  /** Has the checkout stop as soon as it can. */
  giveWay(): void {
    this.yielding.abort();
  }

  /** Pushes and triggers the helper job, or returns what on the controller prevents that. */
  async begin(tenant: string, spec: JobCopySpec, values: Record<string, string> = {}): Promise<string | null> {
    const { client, name, marker, term } = this;
    const { installationId, jobId } = spec.stamp;
    const [ofJob, own] = await Promise.all([client.jobs.config(this.job), client.jobs.config(name)]);
    for (const [taken, xml] of [
      [this.job, ofJob],
      [name, own],
    ] as const) {
      const stamp = xml ? (await readLiveJob(tenant, xml, taken)).stamp : spec.stamp;
      if (stamp?.installationId !== installationId || stamp.jobId !== jobId)
        return `the controller has another job named "${taken}", whose workspace is left alone`;
    }
    const copy = await jobXmlThreads.run(tenant, 'makeCopy', spec);
    if (!term.active) throw new NotLeader();
    await (own ? client.jobs.update(name, copy) : client.jobs.create(name, copy));
    if (!term.active) throw new NotLeader();
    if (!this.yielded) await client.jobs.trigger(name, { marker, token: spec.triggerToken, values });
    return null;
  }

  /** Returns the execution once it has ended, or null if there never was one. */
  async follow(): Promise<(Execution & { job: string }) | null> {
    const { client, name: job, marker, term } = this;
    const until = performance.now() + CHECKOUT_TIMEOUT_MS;
    let execution = await this.awaitExecution();
    // The git plugin queues further builds of a job whose branch pattern matches several branches.
    if (execution) await client.jobs.disable(job);
    for (let stopped = false; execution && !execution.result;) {
      const ref = { job, number: execution.number };
      if (!stopped && (this.yielded || performance.now() > until)) {
        await client.executions.stop(ref, 'stop');
        stopped = true;
      }
      await this.pause(CHECK_EVERY_MS);
      if (!term.active) throw new NotLeader();
      execution = await client.executions.get(ref);
    }
    return execution?.marker === marker ? { ...execution, job } : null;
  }

  /** A free executor starts the checkout at once. If none does, the checkout is withdrawn, as builds may need the next free one. */
  private async awaitExecution(): Promise<Execution | null> {
    const { client, name, marker } = this;
    const find = () => client.executions.findByMarker(name, marker, false);
    for (const until = performance.now() + 10 * CHECK_EVERY_MS; !this.yielded && performance.now() < until;) {
      const execution = await find();
      if (execution) return execution;
      await this.pause(QUICK_CHECK_MS);
    }
    if ((await client.jobs.config(name)) === null) return null;
    await client.jobs.disable(name);
    // An item that has just left the queue shows as an execution a moment later.
    await delay(2 * QUICK_CHECK_MS);
    return find();
  }

  private async pause(ms: number): Promise<void> {
    if (this.yielded) await delay(QUICK_CHECK_MS);
    else await delay(ms, undefined, { signal: this.yielding.signal }).catch(() => undefined);
  }
}
