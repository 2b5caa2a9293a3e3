import { Cluster } from '../../rig/cluster.mjs';
import { concurrentJob, parameters } from '../../rig/job-xml.mjs';
import { delay, within } from '../../rig/wait.mjs';
import { remote } from './remote.mjs';

const FINISH_TIMEOUT_MS = 600_000;

/** Builds of known lengths on a cluster. What it says of a build's run comes from the controllers' own records. */
class Workload {
  #submitted = 0;
  #executions = new Map();
  fleet = [];

  constructor(cluster) {
    this.cluster = cluster;
    this.api = cluster.api;
  }

  async addController(options) {
    const controller = this.fleet.length;
    const onExecution = (execution) => {
      const { REF: ref } = execution.parameters;
      const known = this.#executions.get(ref);
      if (known && (known.controller !== controller || known.id !== execution.id)) {
        console.error(`A build of ${execution.job} ran twice, so the figures don't hold.`);
        process.exitCode = 1;
      }
      this.#executions.set(ref, { ...execution, controller });
    };
    const jenkins = await this.cluster.addSimulator(`c${controller}`, { ...options, onExecution });
    this.fleet.push({ jenkins, executors: options.executors });
  }

  /** Its builds sleep as long as each is told to. */
  saveJob({ name, tenant, requires, scm = '' }) {
    const configXml = concurrentJob('sleep $DURATION', parameters('REF', 'DURATION') + scm);
    return this.api('PUT', `/jobs/${name}`, { configXml, requires }, tenant);
  }

  /** Takes `{job, ms}`, and returns it with what is known once it is accepted. */
  async submit(build) {
    const { job, ms } = build;
    const ref = String(this.#submitted++);
    const values = { REF: ref, DURATION: String(ms / 1000) };
    const sentAt = Date.now();
    const { id } = await this.api('POST', '/builds', { job: job.name, parameters: values }, job.tenant);
    return { ...build, ref, id, sentAt, acceptedAt: Date.now() };
  }

  /** Queues the builds in their order while dispatch is paused, so that all wait from `releasedAt`. */
  async release(builds) {
    await this.api('POST', '/queue/pause', {});
    const accepted = [];
    for (const build of builds) accepted.push(await this.submit(build));
    const releasedAt = Date.now();
    await this.api('POST', '/queue/resume', {});
    return { accepted, releasedAt };
  }

  /** Submits each build `at` milliseconds from now, however slow the answers, and passes it through `onAccepted`. */
  arrive(builds, onAccepted = (build) => build) {
    return Promise.all(builds.map((build) => delay(build.at).then(async () => onAccepted(await this.submit(build)))));
  }

  executionOf({ ref }) {
    return this.#executions.get(ref);
  }

  get executions() {
    return [...this.#executions.values()];
  }

  /** Waits until the builds have succeeded, and returns each with its `execution`. */
  async finish(builds) {
    const ended = await within(FINISH_TIMEOUT_MS, () => builds.every((build) => this.executionOf(build)?.finishedAt));
    if (!ended) throw new Error('some builds never ended');
    const runs = builds.map((build) => ({ ...build, execution: this.executionOf(build) }));
    const failed = runs.find(({ execution }) => execution.result !== 'SUCCESS');
    if (failed) throw new Error(`a build of ${failed.job.name} ended as ${failed.execution.result}`);
    return runs;
  }

  /** The executions that followed another on a slot, each with when that slot was freed. */
  handovers(executions = this.executions) {
    return this.fleet.flatMap(({ executors }, controller) => {
      const there = executions.filter((it) => it.controller === controller).sort((a, b) => a.startedAt - b.startedAt);
      const ends = there.flatMap(({ finishedAt }) => finishedAt ?? []).sort((a, b) => a - b);
      return there.slice(executors).map((execution, index) => ({ ...execution, freedAt: ends[index] }));
    });
  }

  logOf({ controller, job, number }) {
    const { url, token } = this.fleet[controller].jenkins;
    return remote(url, 'admin', token)(`/job/${job}/${number}/consoleText`);
  }
}

/** Runs `work` on a new scheduler. A controller is the simulator's options, with its `capabilities`. */
export const withWorkload = ({ controllers, tenants = {}, jobs, scheduling }, work) =>
  Cluster.run({ env: { JSCHED_RATE_LIMIT: '0' } }, async (cluster) => {
    const workload = new Workload(cluster);
    if (scheduling) await cluster.api('PUT', '/scheduling', scheduling);
    for (const controller of controllers) await workload.addController(controller);
    for (const [name, quota] of Object.entries(tenants))
      await cluster.api('PUT', `/tenants/${name}`, { shared: true, ...quota });
    for (const job of jobs) await workload.saveJob(job);
    return work(workload);
  });
