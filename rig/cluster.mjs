import { createPool } from 'mysql2/promise';
import { accessTo, apiAt, bodyOf, call } from './api.mjs';
import { ControllerProcess } from './controller-process.mjs';
import { BASE_SETTINGS, Instance } from './instance.mjs';
import { MariaDb } from './mariadb.mjs';
import { freePort } from './net.mjs';
import { RedisGroup, RedisServer } from './redis.mjs';
import { Relay } from './relay.mjs';
import { Sandbox } from './sandbox.mjs';
import { SimulatedJenkins } from './simulator.mjs';
import { waitFor } from './wait.mjs';

/** Instances of the scheduler, their MariaDB and Redis, and simulated controllers. */
export class Cluster {
  /** Those that have not been removed, oldest first. */
  instances = [];
  /** The controllers that have processes of their own, and so can be killed. */
  controllers = [];
  /** The controllers that run in this process. */
  simulators = [];
  /** Gets each execution of the `simulators`, as it starts and as it ends. */
  onExecution = () => undefined;
  #everStarted = [];
  #tokens = 0;
  #pool;

  /**
   * `dist`, `env`, `nodeFlags` and `ipc` are for each `Instance`. With `sentinel`, `redis` is a `RedisGroup`. With
   * `relayed`, the instances reach the database through `relay`.
   */
  constructor(sandbox, options) {
    Object.assign(this, { sandbox, options });
  }

  /** Runs `work` on a new cluster. Unless `mayLogErrors` is set, it fails if an instance has logged an error. */
  static async run(options, work) {
    const cluster = new Cluster(new Sandbox(), options);
    try {
      const result = await Promise.race([cluster.start().then(work), cluster.sandbox.failure]);
      await Promise.all(cluster.instances.map((instance) => cluster.removeInstance(instance)));
      const errors = cluster.#everStarted.flatMap((instance) => instance.logged('error', 'level'));
      if (errors.length > 0 && !options.mayLogErrors) {
        console.error(`The scheduler logged ${errors.length} errors. The first:`, errors[0]);
        process.exitCode = 1;
      }
      return result;
    } finally {
      await cluster.close();
    }
  }

  async start() {
    const { sandbox, options } = this;
    const port = await freePort();
    [this.database, this.redis] = await Promise.all([
      MariaDb.start(sandbox, { port, flags: options.databaseFlags }),
      (options.sentinel ? RedisGroup : RedisServer).start(sandbox),
    ]);
    if (options.relayed) this.relay = await Relay.start(this.database.url);
    this.#pool = createPool({ uri: this.database.url, timezone: 'Z', connectionLimit: 1 });
    await Promise.all(Array.from({ length: options.instances ?? 1 }, () => this.addInstance()));
    return this;
  }

  async close() {
    this.relay?.close();
    await Promise.allSettled([this.#pool?.end(), ...this.simulators.map((jenkins) => jenkins.close())]);
    await this.sandbox.close();
  }

  /** The oldest instance. It leads if it was started alone and no fault has struck. */
  get first() {
    return this.instances[0];
  }

  async addInstance() {
    const stores = { DATABASE_URL: (this.relay ?? this.database).url, REDIS_URL: this.redis.url };
    const env = { ...BASE_SETTINGS, ...stores, PORT: await freePort(), ...this.options.env };
    const name = `instance-${this.#everStarted.length + 1}`;
    const instance = new Instance(this.sandbox, { ...this.options, name, env });
    this.#everStarted.push(instance);
    await instance.start();
    this.instances.push(instance);
  }

  async removeInstance(instance, signal = 'SIGTERM') {
    this.instances = this.instances.filter((other) => other !== instance);
    await instance.process.end(signal);
  }

  findLeader() {
    return waitFor('a leader', async () => {
      const probes = await Promise.all(this.instances.map((instance) => instance.readiness()));
      return this.instances[probes.findIndex((probe) => probe?.leader)];
    });
  }

  /** `options` are the simulator's. One with a `hook` enrols itself; any other is registered with `capabilities`. */
  async addSimulator(name, { capabilities, ...options } = {}) {
    const jenkins = await SimulatedJenkins.start({ onExecution: (it) => this.onExecution(it), ...options });
    this.simulators.push(jenkins);
    if (!options.hook) await this.api('PUT', `/controllers/${name}`, { ...accessTo(jenkins), capabilities });
    return jenkins;
  }

  async addController(options) {
    const controller = new ControllerProcess(this.sandbox, { ...options, port: await freePort() });
    this.controllers.push(controller);
    await controller.start();
    await this.retrying('PUT', `/controllers/${controller.name}`, controller.registration);
    return controller;
  }

  /** Calls the newest instance once, as `apiAt` does. */
  api = (...request) => apiAt(this.instances.at(-1).url)(...request);

  /** For a request that is safe to repeat: asks the instances in turn until one answers it. */
  async retrying(method, path, body) {
    let turn = 0;
    const answer = await waitFor(`an answer to ${method} ${path}`, async () => {
      const { url } = this.instances[turn++ % this.instances.length];
      const tried = await call(url, method, `/api/v1${path}`, { body, timeoutMs: method === 'GET' ? 2000 : 10_000 });
      return tried.status > 0 && tried.status < 500 && tried;
    });
    return bodyOf(answer, `${method} ${path}`);
  }

  async tokenFor(role, rest) {
    return (await this.api('POST', '/tokens', { name: `${role}-${++this.#tokens}`, role, ...rest })).token;
  }

  async sql(statement, values) {
    return (await this.#pool.query(statement, values))[0];
  }

  /** Whether all the `controllers` that are registered are up. */
  async allUp() {
    const { items } = await this.retrying('GET', '/controllers');
    return items.every(({ name, state }) => state === 'up' || !this.controllers.some((own) => own.name === name));
  }

  async idle() {
    return (await this.retrying('GET', '/builds?status=queued,starting,running&limit=1')).items.length === 0;
  }
}
