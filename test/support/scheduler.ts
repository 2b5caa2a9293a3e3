import { ADMIN_TOKEN } from '../../rig/api.mjs';
import { BASE_SETTINGS } from '../../rig/instance.mjs';
import { Settings } from '../../src/platform/config/settings';
import { Log } from '../../src/platform/logging/log';
import { startServer } from '../../src/start-server';
import { Api } from './api';
import { onCleanup } from './cleanup';
import { migratedDatabase } from './migrated-database';
import { newDatabase } from './stores';

export { ADMIN_TOKEN };

/** An instance's settings, with an empty database unless `overrides` names one. */
export async function testEnvironment(overrides: Record<string, string> = {}) {
  return {
    DATABASE_URL: overrides.DATABASE_URL ?? (await newDatabase()),
    REDIS_URL: process.env.TEST_REDIS_URL,
    PORT: '0',
    ...BASE_SETTINGS,
    JSCHED_RATE_LIMIT: '0',
    JSCHED_WEBHOOK_RETRY_MS: '20',
    ...overrides,
  };
}

/**
 * An instance in this process, with the admin's token, on a database without data unless `overrides` names one. Give it another
 * instance's `environment` to join that. The test fails if the instance logs an error.
 */
export async function startScheduler(overrides: Record<string, string> = {}) {
  const environment = await testEnvironment({
    ...overrides,
    DATABASE_URL: overrides.DATABASE_URL ?? (await migratedDatabase()),
  });
  const logs = [];
  const log = new Log('info', { write: (line) => logs.push(JSON.parse(line)) });
  const server = await startServer(new Settings(environment), log);
  let stopped: Promise<void>;
  const stop = () => (stopped ??= server.stop());
  onCleanup(async () => {
    await stop();
    expect(logs.filter(({ level }) => level === 'error')).toEqual([]);
  });
  return Object.assign(new Api(server.url, ADMIN_TOKEN), {
    environment,
    logs,
    stop,
    leave: server.leave,
    app: server.app,
  });
}
