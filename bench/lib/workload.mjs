import { setTimeout as delay } from 'node:timers/promises';
import { within } from '../chaos/wait.mjs';
import { SimulatedJenkins } from '../dist/devtools/simulator/index.js';
import { shellJob, withScheduler } from './scheduler.mjs';

const PATIENCE_MS = 600_000;

const parameter = (name) =>
  `<hudson.model.StringParameterDefinition><name>${name}</name></hudson.model.StringParameterDefinition>`;
const PARAMETERS = `<properties><hudson.model.ParametersDefinitionProperty><parameterDefinitions>
  ${parameter('REF')}${parameter('DURATION')}
</parameterDefinitions></hudson.model.ParametersDefinitionProperty></properties>`;

/** A scheduler and its simulated controllers. What it says of a build's run comes from the controllers' ledgers. */
class Rig {
  #submitted = 0;
  #executions = new Map();
  fleet = [];

  async addController({ capabilities, ...options }) {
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
    const jenkins = await SimulatedJenkins.start({ ...options, onExecution });
    this.fleet.push({ jenkins, executors: options.executors });
    const login = { url: jenkins.url, username: 'admin', apiToken: jenkins.token };
    await this.api('PUT', `/controllers/c${controller}`, { ...login, capabilities });
  }

  /** Its builds sleep as long as each is told to. */
  saveJob({ name, tenant, requires, scm = '' }) {
    const configXml = shellJob('sleep $DURATION', PARAMETERS + scm);
    return this.api('PUT', `/jobs/${name}`, { configXml, requires }, tenant);
  }

  /** Takes `{job, ms}`, and returns it with what is known once it is accepted. */
  async submit(build) {
    const { job, ms } = build;
    const ref = String(this.#submitted++);
    const parameters = { REF: ref, DURATION: String(ms / 1000) };
    const sentAt = Date.now();
    const { id } = await this.api('POST', '/builds', { job: job.name, parameters }, job.tenant);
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
    const ended = await within(PATIENCE_MS, () => builds.every((build) => this.executionOf(build)?.finishedAt));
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

  async logOf({ controller, job, number }) {
    const { url, token } = this.fleet[controller].jenkins;
    const headers = { authorization: `Basic ${btoa(`admin:${token}`)}` };
    const answer = await fetch(`${url}/job/${job}/${number}/consoleText`, { headers });
    if (!answer.ok) throw new Error(`the log of ${job} ${number} gave ${answer.status}`);
    return answer.text();
  }
}

/** Runs `work` on a new scheduler. A controller is the simulator's options, with its `capabilities`. */
export async function withRig({ controllers, tenants = {}, jobs, scheduling }, work) {
  const rig = new Rig();
  try {
    return await withScheduler({ JSCHED_RATE_LIMIT: '0' }, async (api) => {
      rig.api = api;
      if (scheduling) await api('PUT', '/scheduling', scheduling);
      for (const controller of controllers) await rig.addController(controller);
      for (const [name, quota] of Object.entries(tenants))
        await api('PUT', `/tenants/${name}`, { shared: true, ...quota });
      for (const job of jobs) await rig.saveJob(job);
      return work(rig);
    });
  } finally {
    await Promise.all(rig.fleet.map(({ jenkins }) => jenkins.close()));
  }
}
