import { createHash } from 'node:crypto';
import { startS3 } from '../../rig/s3.mjs';
import { databaseOf, untilCounted } from '../reports/setup';
import { runLoop } from '../support/loops';
import { startRelay } from '../support/relay';
import { startScheduler } from '../support/scheduler';
import { until } from '../support/until';
import {
  addFlakyController,
  alertOf,
  AWKWARD_FILES,
  download,
  isMarker,
  jobArchiving,
  jobWriting,
  listingIs,
  QUICK_RETRIES,
  requestTransfer,
  textOf,
  transferIs,
} from './stage';

let s3;
beforeAll(async () => (s3 = await startS3()));
afterAll(() => s3?.stop());

async function setup(prefix: string, settings: Record<string, string> = {}) {
  const api = await startScheduler({
    ...s3.settings,
    JSCHED_ARTIFACT_S3_PREFIX: prefix,
    ...QUICK_RETRIES,
    ...settings,
  });
  const under = { Bucket: s3.bucket, Prefix: prefix };
  return {
    api,
    one: await addFlakyController(api, 'one'),
    keys: async () =>
      ((await s3.client.listObjectsV2(under)).Contents ?? []).map(({ Key }) => Key).filter((key) => !isMarker(key)),
    uploads: async () => (await s3.client.listMultipartUploads(under)).Uploads ?? [],
  };
}

const sha256 = (bytes: Buffer | string) => createHash('sha256').update(bytes).digest('hex');

describe('artifacts in an S3 store', () => {
  it('go with a build that retention deletes, which waits while the store is away', async () => {
    const relay = await startRelay(s3.settings.JSCHED_ARTIFACT_S3_ENDPOINT);
    const settings = { JSCHED_ARTIFACT_S3_ENDPOINT: relay.url, JSCHED_KEEP_BUILDS_DAYS: '1' };
    const { api, keys } = await setup('old/', settings);
    await api.saveJob('job', jobArchiving({ 'out/报告 #1.txt': 'text', README: 'more' }));
    const build = await api.run('job');
    await transferIs(api, build, 'copied');
    await untilCounted(api);
    expect(await keys()).toHaveLength(2);
    relay.set('refusing');
    await databaseOf(api).execute('UPDATE builds SET finishedAt = finishedAt - INTERVAL 2 DAY');
    await runLoop(api, 'deleting old records');
    await api.get(`/builds/${build.id}`).expect(200);

    relay.set('open');
    await runLoop(api, 'deleting old records');
    await api.get(`/builds/${build.id}`).expect(404);
    expect(await keys()).toEqual([]);
  });

  it('outlive their controller, whatever their names, and wait while the store is away', async () => {
    const relay = await startRelay(s3.settings.JSCHED_ARTIFACT_S3_ENDPOINT);
    const { api, one, keys } = await setup('team/builds/', { JSCHED_ARTIFACT_S3_ENDPOINT: relay.url });
    const files = { ...AWKWARD_FILES, empty: '' };
    await api.saveJob('job', jobArchiving(files));
    relay.set('refusing');
    const build = await api.run('job');
    await alertOf(api, { kind: 'artifacts.store_away', state: 'open' });
    await listingIs(api, build, { copy: { status: 'pending', reason: expect.stringContaining('artifact store') } });
    relay.set('open');
    await transferIs(api, build, 'copied');

    relay.set('refusing');
    expect(await textOf(api, build, 'README')).toBe(files['README']);
    await one.jenkins.crash();
    expect((await download(api, build, 'README').expect(503)).body.code).toBe('store_away');
    relay.set('open');
    for (const [path, text] of Object.entries(files)) expect(await textOf(api, build, path)).toBe(text);
    expect(await keys()).toEqual(Array(15).fill(expect.stringMatching(/^team\/builds\/\w+\/0\/1-1\/[\w.-]+$/)));
    await alertOf(api, { kind: 'artifacts.store_away', state: 'closed' });
  });

  it('go up in parts, of which a broken try leaves nothing', async () => {
    const { api, one, keys, uploads } = await setup('parts');
    await api.saveJob('job', jobWriting('yes 0123456789 | head -c 12000000 > big'));
    one.fault = () => (one.downloads.length === 1 ? 'breaks' : 'stalls');
    const build = await api.run('job');
    await until(async () => one.stalled === 1 && (await uploads()).length === 1);
    expect(await keys()).toEqual([]);

    // What a worker that is killed leaves behind.
    const [{ Key }] = await uploads();
    await api.stop();
    await s3.client.createMultipartUpload({ Bucket: s3.bucket, Key });
    one.fault = () => undefined;
    const successor = await startScheduler(api.environment);
    const expected = sha256('0123456789\n'.repeat(1_100_000).slice(0, 12_000_000));
    await listingIs(successor, build, { copy: { status: 'copied' }, items: [{ size: 12_000_000, sha256: expected }] });
    expect([await keys(), await uploads()]).toEqual([[Key], []]);

    await s3.client.deleteObject({ Bucket: s3.bucket, Key });
    await requestTransfer(successor, build).expect(202);
    await transferIs(successor, build, 'copied');
    await one.jenkins.crash();
    expect(sha256((await download(successor, build, 'big').expect(200)).body)).toBe(expected);
  });

  it('say that the key is wrong, and not what it is', async () => {
    const { api, keys } = await setup('denied', {
      JSCHED_ARTIFACT_S3_SECRET_KEY: 'hunter2',
      JSCHED_ARTIFACT_GIVE_UP_MS: '100',
    });
    await api.saveJob('job', jobArchiving({ a: 'text' }));
    const page = await transferIs(api, await api.run('job'), 'failed');
    expect(page.copy.reason).toContain('HTTP 403 SignatureDoesNotMatch');
    const alert = await alertOf(api, { kind: 'artifacts.not_copied' });
    expect(JSON.stringify([page, alert, api.logs])).not.toContain('hunter2');
    expect(await keys()).toEqual([]);
  });
});
