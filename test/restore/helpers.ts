import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { StandbyRepository } from '../../src/operations/restore/standby.repository';
import { parseDatabaseUrl } from '../../src/platform/config/store-urls';
import type { Api } from '../support/api';
import { mysqlProgram } from '../support/mysql';
import { startScheduler } from '../support/scheduler';
import { connectTo, newDatabase } from '../support/stores';
import { until } from '../support/until';

export const NEVER = { onLoss: 'never' };
/** With these settings, a restored database soon knows that the old installation is gone. */
export const QUICK = { JSCHED_SIGN_OF_LIFE_MS: '100' };

/** Runs the server's own client or dump program, as docs/operating/backups.md does. */
async function client(url: string, program: 'load' | 'dump', flags: string[], input = '') {
  const { socket, host, port, username, password, database } = parseDatabaseUrl(url);
  const [[{ version }]] = await (await connectTo(process.env.TEST_DATABASE_URL)).query('SELECT VERSION() AS version');
  const programs = version.includes('MariaDB')
    ? { load: ['mariadb'], dump: ['mariadb-dump'] }
    : { load: [mysqlProgram('mysql')], dump: [mysqlProgram('mysqldump'), '--no-tablespaces', '--set-gtid-purged=OFF'] };
  const [path, ...own] = programs[program];
  const address = socket ? [`--socket=${socket}`] : [`--host=${host}`, `--port=${port}`];
  const run = promisify(execFile)(
    path,
    ['--no-defaults', ...address, `--user=${username}`, ...own, ...flags, database],
    {
      env: { ...process.env, MYSQL_PWD: password },
      maxBuffer: Infinity,
    },
  );
  run.child.stdin.end(input);
  return (await run).stdout;
}

export const dumpOf = (url: string) => client(url, 'dump', ['--single-transaction', '--hex-blob']);
export const load = (url: string, dump: string) => client(url, 'load', [], dump);

type Instance = Awaited<ReturnType<typeof startScheduler>>;

/** Loads the backup into an empty database, and starts an instance there with the settings of the original. */
export async function startOnClone(original: Pick<Instance, 'environment'>, backup: string, settings = {}) {
  const DATABASE_URL = await newDatabase();
  await load(DATABASE_URL, backup);
  return startScheduler({ ...original.environment, ...settings, DATABASE_URL });
}

export const standbyIs = (api: Api, state: string | null, timeoutMs?: number) =>
  until(async () => {
    const standby = await api.read('/standby');
    expect(standby.state).toBe(state);
    return standby;
  }, timeoutMs);

/** Stops the instance, starts another on the backup, and waits until its standby has ended. */
export async function restore(old: Instance, dump: string) {
  await old.stop();
  const api = await startOnClone(old, dump);
  await standbyIs(api, null);
  return api;
}

export const serialOf = async ({ app }: Instance) => (await app.get(StandbyRepository).read()).serial;

/** The dump before a table, and from it on. Each half has the head, which sets up the session. */
export function cutAt(dump: string, table: string) {
  const [start, cut] = [dump.indexOf('DROP TABLE'), dump.indexOf(`DROP TABLE IF EXISTS \`${table}\``)];
  if (cut < 0) throw new Error(`the dump has no table ${table}`);
  return [dump.slice(0, cut), dump.slice(0, start) + dump.slice(cut)];
}

/** Stands in for a disk snapshot: its restore marker comes back with all its bits. */
export async function snapshotOf(url: string) {
  const dump = await dumpOf(url);
  expect(dump.match(/\(1,16777200\b/g)).toHaveLength(2);
  return dump.replaceAll(/\(1,16777200\b/g, '(1,16777215');
}

export const heldIds = async (api: Api) => (await api.read('/queue/held')).items.map(({ id }) => id);

/** Waits until there is one alert of the kind, and it matches. */
export const alerted = (api: Api, kind: string, expected: object) =>
  until(async () => {
    expect((await api.read(`/alerts?kind=${kind}`)).items).toMatchObject([expected]);
    return true;
  });

/** The fleet's numbers of a job's executions on a controller. */
export const numbersRun = (jenkins, job: string) =>
  jenkins.executions
    .filter((it) => it.job === job)
    .map(({ number, parameters }) => Number(parameters.BUILD_NUMBER ?? number));
