import { until } from '../wait.mjs';
import { call } from './api.mjs';
import { Controller } from './controller.mjs';
import { Instance } from './instance.mjs';
import { MariaDb } from './mariadb.mjs';

/** The scheduler with its stores and controllers, and an operator's hand on it. */
export class Cluster {
  instances = [];
  controllers = [];

  static async start(sandbox, { dist, redis, instances, env, broken }) {
    const cluster = Object.assign(new Cluster(), { sandbox, dist, redis, database: await MariaDb.create(sandbox) });
    const stores = { DATABASE_URL: cluster.database.url, REDIS_URL: redis.url };
    for (let number = 1; number <= instances; number++) {
      const settings = { name: `instance-${number}`, port: await sandbox.port(), env: { ...stores, ...env } };
      cluster.instances.push(new Instance(sandbox, { ...settings, dist, broken }));
    }
    await Promise.all(cluster.instances.map((instance) => instance.start()));
    return cluster;
  }

  async addController(options) {
    const controller = new Controller(this.sandbox, { ...options, port: await this.sandbox.port(), dist: this.dist });
    this.controllers.push(controller);
    await controller.start();
    await this.manage('PUT', `/controllers/${controller.name}`, controller.registration);
    return controller;
  }

  /** A request that is safe to repeat, to whichever instance answers it. */
  async manage(method, path, body) {
    let turn = 0;
    const answer = await until(`an answer to ${method} ${path}`, async () => {
      const { url } = this.instances[turn++ % this.instances.length];
      const tried = await call(url, method, `/api/v1${path}`, { body, timeoutMs: method === 'GET' ? 2000 : 10_000 });
      return tried.status > 0 && tried.status < 500 && tried;
    });
    if (answer.status >= 300) throw new Error(`${method} ${path}: ${answer.status} ${answer.body.detail}`);
    return answer.body;
  }

  async allUp() {
    const { items } = await this.manage('GET', '/controllers');
    return items.every(({ name, state }) => state === 'up' || !this.controllers.some((own) => own.name === name));
  }

  async idle() {
    return (await this.manage('GET', '/builds?status=queued,starting,running&limit=1')).items.length === 0;
  }

  leader() {
    return until('a leader', async () => {
      const probes = await Promise.all(this.instances.map((instance) => instance.readiness()));
      return this.instances[probes.findIndex((probe) => probe?.leader)];
    });
  }
}
