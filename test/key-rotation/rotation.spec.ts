import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Webhook } from 'standardwebhooks';
import { InputSecret } from '../../src/builds/lifecycle/input-secret.entity';
import { ENCRYPTED_COLUMNS, qualifiedNameOf } from '../../src/operations/key-rotation/encrypted-columns';
import { KeyReporter } from '../../src/platform/crypto/key-reporter';
import { Keyring } from '../../src/platform/crypto/keyring';
import { Secrets } from '../../src/platform/crypto/secrets';
import { Database } from '../../src/platform/database/database';
import { Cli } from '../cli/jsched';
import { FOLDER, jenkinsUser, PLAIN } from '../import/setup';
import { accessTo, bodyOf } from '../support/api';
import { byHand, readOn } from '../support/by-hand';
import { onCleanup } from '../support/cleanup';
import { pipeline } from '../support/job-xml';
import { startReceiver } from '../support/receiver';
import { startRelay } from '../support/relay';
import { startScheduler } from '../support/scheduler';
import { until } from '../support/until';
import {
  BOTH,
  databaseOf,
  idOf,
  type Instance,
  NEW,
  OLD,
  ONLY_NEW,
  ONLY_OLD,
  OTHER,
  restart,
  rotate,
  rotated,
  WITH_PASSWORD,
} from './helpers';

const SOURCE = join(__dirname, '../../src');

/** Notes the source files from which `Secrets.encrypt` is called. */
function watchEncrypting() {
  const callers = new Set<string>();
  const { value: encrypt } = Object.getOwnPropertyDescriptor(Secrets.prototype, 'encrypt');
  const spy = jest.spyOn(Secrets.prototype, 'encrypt').mockImplementation(function (this: Secrets, ...given) {
    callers.add(new Error().stack.split(`${SOURCE}/`)[1].split(':')[0]);
    return encrypt.apply(this, given);
  });
  onCleanup(() => spy.mockRestore());
  return callers;
}

/** The simulator's `secrets` are those of Jenkins, and not ours. */
const filesThatEncrypt = () =>
  readdirSync(SOURCE, { recursive: true, encoding: 'utf8' })
    .filter((file) => file.endsWith('.ts') && !file.startsWith('devtools/simulator/'))
    .filter((file) => /secrets\.encrypt\(/.test(readFileSync(join(SOURCE, file), 'utf8')))
    .sort();

/** Copies the first build many times. All but every `nth` lose their password. */
async function multiplyBuilds(instance: Instance, doublings: number, nth: number) {
  const { rows } = await databaseOf(instance);
  const copied = `tenant, jobId, versionId, number, status, lane, priority, requires, onLoss, parameters,
    secretParameters, metadata, submittedBy, requestId, createdAt, finishedAt`;
  for (let round = 0; round < doublings; round++) {
    await rows(`INSERT INTO builds (${copied}, requestKey, counted)
      SELECT ${copied}, REPLACE(UUID(), '-', ''), TRUE FROM builds`);
  }
  await rows('UPDATE builds SET secretParameters = NULL WHERE id % ? <> 1', nth);
}

it('moves every kind of encrypted value to the new key, and keeps all that was signed', async () => {
  const callers = watchEncrypting();
  let api = await startScheduler(ONLY_OLD);
  const [jenkins, receiver] = [await api.addController('one'), await startReceiver()];
  const source = jenkinsUser(jenkins);
  await source.create({ adopted: PLAIN });
  const cli = (await Cli.of(api)).with(source.environment);
  await cli.text('import');
  await cli.text('cutover adopted --adopt one');
  await byHand({ url: `${api.url}/jenkins`, token: api.token }, '/createItem?name=team', FOLDER);
  await api.saveJob('job', WITH_PASSWORD);
  const submit = () => api.post('/builds', { job: 'job', parameters: { P: 'hush' } }).set('idempotency-key', 'once');
  const build = await api.ended(bodyOf(await submit(), 202));
  await api.saveJob('asks', pipeline("input(id: 'go', message: 'Go?', parameters: [password(name: 'P')])"));
  const asking = await api.submit('asks');
  await until(async () => (await api.read(`/builds/${asking.id}/inputs`)).items.length === 1);
  await api.post(`/builds/${asking.id}/inputs/go/proceed`, { parameters: { P: 'hush-too' } }).expect(204);
  await api.ended(asking);
  await api.saveJob('declares', pipeline("properties([parameters([password(name: 'P')])])"));
  await api.run('declares', { parameters: { P: 'hush-three' } });
  await api.post('/uploads?name=a').type('application/octet-stream').send(Buffer.from('a')).expect(201);
  const hookSecrets = [
    bodyOf(await api.put('/webhooks/hook', { url: receiver.url })).secret,
    bodyOf(await api.post('/webhooks/hook/rotate', {})).secret,
  ];
  for (const replace of [false, true]) bodyOf(await api.post('/push-secret', { replace }));

  const { rows, placesUnder } = await databaseOf(api);
  const places = ENCRYPTED_COLUMNS.map(qualifiedNameOf).sort();
  const textsUnder = (key: string) =>
    Promise.all(
      ENCRYPTED_COLUMNS.map(async ({ table, column, key: order }) =>
        (await rows('SELECT ?? AS value FROM ?? ORDER BY ??', column, table, order)).map(
          ({ value }) => value && new Keyring(key).decrypt(value),
        ),
      ),
    );
  expect(await placesUnder(OLD)).toEqual(places);
  const [texts, copy] = [await textsUnder(OLD), await readOn(jenkins, '/job/job/config.xml')];

  api = await restart(api, BOTH);
  expect(await api.read('/keys')).toMatchObject({ state: 'ready', keyId: idOf(OLD) });
  const { code, stdout, stderr } = await (await Cli.of(api)).run('keys rotate');
  expect([code, stdout]).toEqual([0, expect.stringMatching(/State +settled.*The old key may go/s)]);
  expect(stderr.split('\n')).toEqual([...new Set(stderr.split('\n'))]);
  expect([await placesUnder(OLD), await placesUnder(NEW), await textsUnder(NEW)]).toEqual([[], places, texts]);
  // Each file that encrypts must be exercised above. If it writes to a column that is not listed, the search then finds that.
  expect([...callers].sort()).toEqual(filesThatEncrypt());

  api = await restart(api, ONLY_NEW);
  expect((await submit()).body.id).toBe(build.id);
  const again = await api.ended(bodyOf(await api.post(`/builds/${build.id}/rebuild`), 202));
  expect([again.status, jenkins.triggers.at(-1).parameters.P]).toEqual(['succeeded', 'hush']);
  expect(await readOn(jenkins, '/job/job/config.xml')).toBe(copy);
  const { text, headers } = await until(() => receiver.messages[0]);
  for (const secret of hookSecrets)
    expect(new Webhook(secret).verify(text, headers as never)).toMatchObject({ type: 'build.started' });
});

it('fails no request and loses no build while two instances are restarted one by one', async () => {
  const first = await startScheduler(ONLY_OLD);
  const pair = [first, await startScheduler(first.environment)];
  const jenkins = await first.addController('one', { executors: 8 });
  await first.saveJob('job', WITH_PASSWORD);

  // Like a load balancer, the test takes an instance out and lets its requests end before stopping it.
  const serving = new Map(pair.map((instance) => [instance, new Set<Promise<unknown>>()]));
  const passwords = new Map<string, string>();
  const load = { on: true, rounds: 0 };
  const round = async (api: Instance, n: number) => {
    const build = await api.submit('job', { parameters: { P: `hush-${n}` } });
    passwords.set(String(build.number), `hush-${n}`);
    await api.saveJob(`edited-${n % 2}`, PLAIN.replace('echo', `echo ${n}`));
    bodyOf(await api.post('/push-secret', { replace: true }));
    bodyOf(await api.post('/callback-secret/rotate', {}));
    await api.ended(build);
  };
  const client = async () => {
    while (load.on) {
      const n = load.rounds++;
      const [api, open] = [...serving][n % serving.size];
      const work = round(api, n);
      open.add(work);
      await work;
    }
  };
  const clients = Promise.all([client(), client()]);
  const someLoad = (from = load.rounds) => Promise.race([clients, until(() => load.rounds > from + 2)]);
  const roll = async (index: number, keys: object) => {
    await someLoad();
    const open = serving.get(pair[index]);
    serving.delete(pair[index]);
    await Promise.all(open);
    pair[index] = await restart(pair[index], keys);
    serving.set(pair[index], new Set());
    await someLoad();
  };
  const { placesUnder } = await databaseOf(first);

  try {
    await roll(0, BOTH);
    expect((await pair[0].post('/keys/rotate').expect(409)).body).toMatchObject({
      code: 'keys_differ',
      detail: expect.stringContaining(`${idOf(OLD)} on `),
    });
    expect(await placesUnder(NEW)).toEqual([]);
    await roll(1, BOTH);
    expect(await rotate(pair[1])).toMatchObject({ keyId: idOf(NEW), oldKeyId: null, damaged: 0 });
    expect(await placesUnder(OLD)).toEqual([]);
    await roll(0, ONLY_NEW);
    await roll(1, ONLY_NEW);
  } finally {
    load.on = false;
    await clients;
  }
  await until(async () => (await pair[0].read('/builds?status=queued,starting,running')).items.length === 0);
  expect(new Map(jenkins.executions.map(({ number, parameters }) => [String(number), parameters.P]))).toEqual(
    passwords,
  );
  expect(await placesUnder(OLD)).toEqual([]);
});

it('waits for a transaction that has encrypted with the old key', async () => {
  const api = await restart(await startScheduler(ONLY_OLD), BOTH);
  const { rows, placesUnder } = await databaseOf(api);
  let rotating: Promise<unknown>;
  await api.app.get(Database).transaction(async (tx) => {
    const secret = await api.app.get(Secrets).encrypt(tx, 'late');
    rotating = rotate(api);
    await until(async () => {
      await tx.rows('SELECT 1');
      return (await rows('SHOW PROCESSLIST')).some(({ Info }) => /key_lock FOR UPDATE/.test(Info));
    });
    await tx.insertMany(InputSecret, [{ buildId: 1, secret }]);
  });
  await rotating;
  expect([await placesUnder(OLD), await placesUnder(NEW)]).toEqual([
    [],
    expect.arrayContaining(['input_secrets.secret']),
  ]);
});

it('goes on from where it was after a restart, keeps a write that it meets, and can be turned back', async () => {
  let api = await startScheduler(ONLY_OLD);
  const jenkins = await api.addController('one');
  await api.saveJob('job', WITH_PASSWORD);
  await api.run('job', { parameters: { P: 'hush' } });
  await multiplyBuilds(api, 12, 200);
  const [{ rows, placesUnder }, other] = [await databaseOf(api), await databaseOf(api)];
  const withSecrets = await rows('SELECT id FROM builds WHERE secretParameters IS NOT NULL ORDER BY id');
  const last = Number(withSecrets.at(-1).id);
  api = await restart(api, BOTH);

  await other.rows('BEGIN');
  await other.rows(
    'UPDATE builds SET secretParameters = ? WHERE id = ?',
    new Keyring(NEW).encrypt(idOf(NEW), 'newer'),
    last,
  );
  bodyOf(await api.post('/keys/rotate'));
  await until(async () =>
    (await rows('SHOW PROCESSLIST')).some(({ Info }) => String(Info).includes(`id = ${last} FOR`)),
  );
  expect(await api.read('/keys')).toMatchObject({
    state: 'resealing',
    at: expect.stringMatching(/^builds.*after row/),
  });
  expect(await api.run('job', { parameters: { P: 'meanwhile' } })).toMatchObject({ status: 'succeeded' });
  for (const keys of [ONLY_NEW, ONLY_OLD, { ...BOTH, JSCHED_SECRET_KEY: OTHER }])
    await expect(startScheduler({ ...api.environment, ...keys })).rejects.toThrow('are being moved from the key');
  await api.stop();
  await other.rows('COMMIT');

  api = await restart(api, BOTH);
  // Add the signing key, the controller's token and the job; take off the build that was written meanwhile.
  expect(await rotated(api)).toMatchObject({ resealed: withSecrets.length + 3 - 1 });
  const [{ value }] = await rows('SELECT secretParameters AS value FROM builds WHERE id = ?', last);
  expect([await placesUnder(OLD), new Keyring(NEW).decrypt(value)]).toEqual([[], 'newer']);

  api = await restart(api, { JSCHED_SECRET_KEY: OLD, JSCHED_OLD_SECRET_KEY: NEW });
  await rotate(api);
  expect(await placesUnder(NEW)).toEqual([]);
  bodyOf(await api.put('/controllers/one', { ...accessTo(jenkins), apiToken: undefined }));
});

it('passes over a damaged value, and says so', async () => {
  let api = await startScheduler(ONLY_OLD);
  for (const name of ['a', 'b']) await api.saveJob(name, PLAIN);
  bodyOf(await api.post('/push-secret', {}));
  const { rows } = await databaseOf(api);
  await rows('UPDATE job_versions SET configXml = LEFT(configXml, 60) WHERE id = 1');
  await rows('UPDATE push_secrets SET secret = LEFT(secret, 9)');
  api = await restart(api, BOTH);
  expect(await rotate(api)).toMatchObject({ resealed: 2, damaged: 2 });
  expect(api.logs).toContainEqual(expect.objectContaining({ place: 'job_versions.configXml', row: [1] }));
});

it('stops an instance that was cut off while the key was changed, and lets it encrypt nothing', async () => {
  const api = await restart(await startScheduler(ONLY_OLD), BOTH);
  const relay = await startRelay(api.environment.DATABASE_URL);
  const { rows, placesUnder } = await databaseOf(api);
  const stale = await startScheduler({ ...api.environment, ...ONLY_OLD, DATABASE_URL: relay.url });
  relay.set('refusing');
  await rows('UPDATE key_holders SET seenAt = seenAt - INTERVAL 1 MINUTE WHERE keyId = ?', idOf(OLD));
  await rotate(api);
  relay.set('open');
  expect((await stale.app.get(KeyReporter).outdated).message).toContain(`encrypted with the key ${idOf(NEW)}`);
  await stale.post('/push-secret', {}).expect(503);
  expect(await placesUnder(OLD)).toEqual([]);
});

it('names a wrong key before it migrates or writes anything', async () => {
  const api = await startScheduler(ONLY_OLD);
  expect((await api.post('/keys/rotate').expect(409)).body.code).toBe('no_new_key');
  await (await api.as('other', 'admin')).post('/keys/rotate').expect(403);
  await api.stop();
  const { rows, everything } = await databaseOf(api);
  await rows('DROP TABLE key_holders');
  await rows("DELETE FROM schema_migrations WHERE name >= '0017'");
  const before = await everything();
  await expect(startScheduler({ ...api.environment, ...ONLY_NEW })).rejects.toThrow(
    `encrypted with the key ${idOf(OLD)}, but JSCHED_SECRET_KEY is ${idOf(NEW)} and JSCHED_OLD_SECRET_KEY is not set`,
  );
  expect(await everything()).toEqual(before);
});
