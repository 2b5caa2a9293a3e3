import type { Socket } from 'node:net';
import type { Redis } from 'ioredis';
import type { DataSource } from 'typeorm';
import type { z } from 'zod';
import type { Controller } from '../../fleet/controllers/controller.entity';
import { JenkinsClient } from '../../jenkins/client/jenkins-client';
import { type Environment, presentValues, settingsSchema } from '../../platform/config/settings';
import { Keyring } from '../../platform/crypto/keyring';
import { databaseOptions } from '../../platform/database/connection-options';
import { newDataSource } from '../../platform/database/data-source';
import { readKeys } from '../../platform/database/installation.repository';
import { Session, type Sql } from '../../platform/database/sql';
import { type DataFolder, dataFolderOf, readDataFolder } from '../../platform/embedded/data-folder';
import { probeRedis } from '../../platform/redis/redis-probe';
import { HIDDEN } from '../../platform/text/hidden';
import { CheckSkipped, CheckTimedOut } from './check';
import { secretsInEnvironment } from './secret-values';

type Values = z.output<typeof settingsSchema>;

/** A registered controller. It has no client if its token can't be decrypted. */
export type RegisteredController = Pick<Controller, 'id' | 'name' | 'url' | 'username'> & {
  client: JenkinsClient | null;
};

/** What the checks share: the installation's settings, and connections to it. Each connection is made once, when a check first asks for it. */
export class DoctorContext {
  /** How long one server may take to connect or to answer, which leaves time to report which one hangs. */
  readonly serverTimeoutMs: number;
  private readonly deadline: Promise<never>;
  private timer?: NodeJS.Timeout;
  private readonly secrets: string[];
  private readonly sockets = new Set<Socket>();
  private readonly redisClients: Redis[] = [];
  private readonly jenkinsClients: JenkinsClient[] = [];
  private source?: DataSource;
  private readonly opened: {
    database?: Promise<Sql>;
    redis?: Promise<Redis>;
    controllers?: Promise<RegisteredController[]>;
  } = {};

  private constructor(
    /** The environment as it was given. */
    readonly given: Record<string, string>,
    /** The same, with the settings that the data folder supplies. */
    readonly environment: Record<string, string>,
    /** Null unless the scheduler runs its own database and Redis. */
    readonly dataFolder: DataFolder | null,
    timeoutMs: number,
  ) {
    this.serverTimeoutMs = timeoutMs / 2;
    this.secrets = secretsInEnvironment(environment);
    this.deadline = new Promise((_, reject) => {
      this.timer = setTimeout(() => reject(new CheckTimedOut(`no answer within ${timeoutMs / 1000} s`)), timeoutMs);
    });
    this.deadline.catch(() => undefined);
  }

  static async of(environment: Environment, timeoutMs: number): Promise<DoctorContext> {
    const given = presentValues(environment);
    const path = dataFolderOf(given);
    const folder = path ? await readDataFolder(path) : null;
    return new DoctorContext(given, { ...folder?.supplies, ...given }, folder, timeoutMs);
  }

  /** Undefined if the value is invalid, which the check `settings` reports. */
  setting<Name extends keyof Values>(name: Name): Values[Name] | undefined {
    return settingsSchema.shape[name].safeParse(this.environment[name]).data as Values[Name] | undefined;
  }

  /** Rejects with `CheckTimedOut` at the deadline. */
  withinDeadline<T>(work: Promise<T>): Promise<T> {
    return Promise.race([work, this.deadline]);
  }

  withoutSecrets(text: string): string {
    const longestFirst = this.secrets.toSorted((one, other) => other.length - one.length);
    return longestFirst.reduce((rest, secret) => rest.replaceAll(secret, HIDDEN), text);
  }

  keyring(): Keyring {
    const key = this.setting('JSCHED_SECRET_KEY');
    if (!key) throw new CheckSkipped('It needs JSCHED_SECRET_KEY.');
    return new Keyring(key, this.setting('JSCHED_OLD_SECRET_KEY'));
  }

  /** One session, in which the server refuses every write. It rejects with the driver's error. */
  connectDatabase(): Promise<Sql> {
    return (this.opened.database ??= this.openDatabase());
  }

  /** The same, for a check that is skipped without it. */
  database(): Promise<Sql> {
    return this.connectDatabase().catch(() => Promise.reject(new CheckSkipped('It needs the database.')));
  }

  /** Rejects with a `RedisFault`. */
  async redis(): Promise<Redis> {
    return (this.opened.redis ??= probeRedis(this.address('REDIS_URL'), this.serverTimeoutMs, this.redisClients));
  }

  controllers(): Promise<RegisteredController[]> {
    return (this.opened.controllers ??= this.readControllers());
  }

  async close(): Promise<void> {
    clearTimeout(this.timer);
    for (const client of this.jenkinsClients) client.close();
    for (const client of this.redisClients) client.disconnect();
    const cut = () => this.sockets.forEach((socket) => socket.destroy(new Error('the examination is over')));
    const overdue = setTimeout(cut, 200);
    // The connection is closed properly first, as the server logs one that is only cut.
    if (this.source?.isInitialized) await this.source.destroy().catch(() => undefined);
    clearTimeout(overdue);
    cut();
  }

  private address<Name extends 'DATABASE_URL' | 'REDIS_URL'>(name: Name): Values[Name] {
    const address = this.setting(name);
    if (address) return address;
    throw new CheckSkipped(this.dataFolder ? 'The private servers run only with "jsched serve".' : `It needs ${name}.`);
  }

  private async openDatabase(): Promise<Sql> {
    const access = databaseOptions(this.address('DATABASE_URL'), this.sockets);
    this.source = newDataSource({ ...access, poolSize: 1, connectTimeout: this.serverTimeoutMs }, { mustWrite: false });
    const { manager } = (await this.source.initialize()).createQueryRunner();
    await manager.query('SET SESSION TRANSACTION READ ONLY');
    return new Session(manager);
  }

  private async readControllers(): Promise<RegisteredController[]> {
    const sql = await this.database();
    const keys = await readKeys(sql);
    if (!keys) return [];
    const keyring = this.keyring();
    if (keyring.faultWith(keys)) throw new CheckSkipped("It needs the database's key.");
    const rows = await sql.rows<Controller>('SELECT * FROM controllers ORDER BY nameKey');
    // A pool deals with its own pods that don't answer. An older schema has no pools.
    return rows
      .filter(({ pod, state }) => !pod || state === 'up')
      .map(({ id, name, url, username, secret: encrypted, caCertificate }) => {
        let secret: string;
        try {
          secret = keyring.decrypt(encrypted);
        } catch {
          return { id, name, url, username, client: null };
        }
        const client = new JenkinsClient({ url, username, secret, caCertificate });
        this.secrets.push(...secretsInEnvironment({ TOKEN: secret }));
        this.jenkinsClients.push(client);
        return { id, name, url, username, client };
      });
  }
}
