import { mkdtemp, readFile, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Redis } from 'ioredis';
import { createConnection } from 'mysql2/promise';
import { until } from '../../chaos/wait.mjs';
import { startMariaDb, startRedis } from '../../dist/platform/embedded/servers.js';
import { parseRedisUrl } from '../../dist/platform/config/store-urls.js';
import { SimulatedJenkins } from '../../dist/devtools/simulator/index.js';
import { inParallel } from '../figures.mjs';
import { apiAt } from '../scheduler.mjs';
import { Instance } from './instance.mjs';
import { freePort } from './wire.mjs';

/** The limit is counted for every request, and never reached. */
const SETTINGS = { JSCHED_RATE_LIMIT: '1000000', JSCHED_CALLBACK_ALLOW: '127.0.0.1' };

/** A private MariaDB at its default durability, a private Redis, schedulers on them, and simulated controllers. */
export class Stand {
  /** The first one leads. */
  instances = [];
  fleet = [];
  /** Gets each execution as it starts and as it ends. */
  onExecution = () => undefined;
  #closers = [];
  #started = 0;

  static async run(work) {
    const stand = new Stand();
    try {
      await stand.#open();
      return await work(stand);
    } finally {
      for (const instance of stand.instances) await stand.retire(instance);
      for (const close of stand.#closers.toReversed()) await close();
    }
  }

  get leader() {
    return this.instances[0];
  }

  get pids() {
    return { scheduler: this.leader.pid, ...this.storePids, bench: process.pid };
  }

  api(...call) {
    return apiAt(this.instances.at(-1).url)(...call);
  }

  async sql(statement, values) {
    return (await this.connection.query(statement, values))[0];
  }

  async status(name) {
    return Number((await this.sql('SHOW GLOBAL STATUS LIKE ?', [name]))[0].Value);
  }

  async addInstance() {
    this.instances.push(await Instance.start(join(this.folder, `jsched-${this.#started++}.log`), this.settings));
  }

  /** Stops it. An error in its log fails the benchmark. */
  async retire(instance, signal) {
    this.instances = this.instances.filter((other) => other !== instance);
    await instance.stop(signal);
    const errors = await instance.logged('"level":"error"');
    if (errors.length === 0) return;
    console.error(`The scheduler logged ${errors.length} errors. The first:`, errors[0]);
    process.exitCode = 1;
  }

  async tokenFor(role, rest) {
    return (await this.api('POST', '/tokens', { name: `${role}-${this.#started++}`, role, ...rest })).token;
  }

  /** Returns when all are up. */
  async addControllers(count, { executors, hook = false, labelsOf = () => [] }) {
    const enrolment = hook && { url: this.leader.url, token: await this.tokenFor('enrolment', { controllers: count }) };
    await inParallel(count, 4, async (index) => {
      const [name, labels] = [`c${index}`, labelsOf(index)];
      const onExecution = (execution) => this.onExecution(execution);
      const options = { executors, labels, onExecution, hook: hook ? { ...enrolment, name } : undefined };
      const jenkins = await SimulatedJenkins.start(options);
      this.fleet.push(jenkins);
      const login = { url: jenkins.url, username: 'admin', apiToken: jenkins.token };
      if (!hook) await this.api('PUT', `/controllers/${name}`, { ...login, capabilities: { labels } });
    });
    await this.untilUp(count);
  }

  untilUp(count) {
    const up = () => this.sql("SELECT id FROM controllers WHERE state = 'up'");
    return until('the controllers to be up', async () => (await up()).length === count, 200);
  }

  async #open() {
    this.folder = await mkdtemp(join(tmpdir(), 'jsched-bench-'));
    this.#closers.push(() => rm(this.folder, { recursive: true }));
    // gearmand can reach a database over TCP only, so all do.
    this.databasePort = await freePort();
    const options = [`--port=${this.databasePort}`, '--bind-address=127.0.0.1', '--innodb-buffer-pool-size=2G'];
    const [database, redis] = await Promise.all([startMariaDb(this.folder, options), startRedis(this.folder)]);
    this.#closers.push(database.stop, redis.stop, () => Promise.all(this.fleet.map((jenkins) => jenkins.close())));
    const databaseUrl = `mysql://root@127.0.0.1:${this.databasePort}/jsched`;
    this.settings = { ...SETTINGS, DATABASE_URL: databaseUrl, REDIS_URL: redis.url };

    this.connection = await createConnection({ uri: databaseUrl, timezone: 'Z' });
    this.redis = new Redis(parseRedisUrl(redis.url));
    this.#closers.push(
      () => this.connection.end(),
      () => this.redis.disconnect(),
    );
    const [{ pidFile }] = await this.sql('SELECT @@pid_file AS pidFile');
    this.storePids = {
      MariaDB: Number(await readFile(pidFile, 'utf8')),
      Redis: Number(/process_id:(\d+)/.exec(await this.redis.info('server'))[1]),
    };
    await this.addInstance();
  }
}
