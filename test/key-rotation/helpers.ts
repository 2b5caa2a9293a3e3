import { Keyring } from '../../src/platform/crypto/keyring';
import { bodyOf } from '../support/api';
import { freestyle, typedParameters } from '../support/job-xml';
import { startScheduler } from '../support/scheduler';
import { connectTo } from '../support/stores';
import { until } from '../support/until';

export const [OLD, NEW, OTHER] = ['the old', 'the new', 'another'].map(
  (which) => `${which} key, long enough to be taken for one`,
);
export const idOf = (key: string) => new Keyring(key).keyId;

export const ONLY_OLD = { JSCHED_SECRET_KEY: OLD, JSCHED_OLD_SECRET_KEY: '' };
export const BOTH = { JSCHED_SECRET_KEY: NEW, JSCHED_OLD_SECRET_KEY: OLD };
export const ONLY_NEW = { JSCHED_SECRET_KEY: NEW, JSCHED_OLD_SECRET_KEY: '' };

export const WITH_PASSWORD = freestyle(
  'true',
  `<concurrentBuild>true</concurrentBuild>${typedParameters({ Password: { P: '' } })}`,
);

export type Instance = Awaited<ReturnType<typeof startScheduler>>;

export async function restart(instance: Instance, keys: object) {
  await instance.stop();
  return startScheduler({ ...instance.environment, ...keys });
}

export const rotated = (instance: Instance) =>
  until(async () => {
    const keys = await instance.read('/keys');
    return keys.state === 'settled' && keys;
  });

export async function rotate(instance: Instance) {
  bodyOf(await instance.post('/keys/rotate'));
  return rotated(instance);
}

export async function databaseOf({ environment }: Instance) {
  const connection = await connectTo(environment.DATABASE_URL);
  const rows = async (statement: string, ...values: unknown[]) =>
    (await connection.query(statement, values))[0] as Record<string, never>[];
  const everything = async () => {
    const tables = (await rows('SHOW TABLES')).flatMap(Object.values);
    return Object.fromEntries(
      await Promise.all(tables.map(async (name) => [name, await rows('SELECT * FROM ??', name)])),
    );
  };
  /** Each `table.column` of the whole database with a value under the key, be it inside JSON or a blob. */
  const placesUnder = async (key: string) => {
    const mark = `${idOf(key)}.`;
    const places = Object.entries<object[]>(await everything()).flatMap(([table, all]) =>
      all.flatMap((row) =>
        Object.entries(row).flatMap(([column, value]) => (String(value).includes(mark) ? `${table}.${column}` : [])),
      ),
    );
    return [...new Set(places)].sort();
  };
  return { rows, everything, placesUnder };
}
