import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import fc from 'fast-check';
import { storedName } from '../../src/archive/artifact-store';
import { outcomeOf, pauseAfter } from '../../src/archive/copy-outcome';
import { JenkinsClient } from '../../src/jenkins/jenkins-client';
import { Settings } from '../../src/platform/settings';
import { startJenkins } from '../support/api';
import { onCleanup, temporaryFolder } from '../support/cleanup';
import { startScheduler } from '../support/scheduler';

const S3 = {
  JSCHED_ARTIFACT_S3_ENDPOINT: 'http://127.0.0.1:9',
  JSCHED_ARTIFACT_S3_BUCKET: 'artifacts',
  JSCHED_ARTIFACT_S3_ACCESS_KEY: 'hunter2',
  JSCHED_ARTIFACT_S3_SECRET_KEY: 'hunter2',
};

describe('the settings of the artifact store', () => {
  it.each([
    ['S3_ENDPOINT', 'http://me:hunter2@127.0.0.1:9', 'must look like'],
    ['S3_ENDPOINT', 'hunter2', 'must look like'],
    ['S3_ENDPOINT', '', 'is not set'],
    ['S3_SECRET_KEY', ' ', 'is not set'],
    ['S3_ACCESS_KEY', 'hunter2 x', 'must be ASCII'],
    ['S3_BUCKET', 's3://hunter2', "must be a bucket's name"],
    ['S3_PREFIX', 'a/../hunter2', 'must look like'],
    ['S3_REGION', 'hunter2/', 'must be a region'],
    ['S3_PATH_STYLE', 'hunter2', 'must be true or false'],
    ['S3_SECRET', 'hunter2', 'is not a setting'],
    ['DIR', '/hunter2', 'and JSCHED_ARTIFACT_S3_ENDPOINT are both set'],
    ['LIMIT_BYTES', '2GB', 'must be a whole number'],
  ])('name a bad %s of "%s", and repeat no value', (name, value, words) => {
    expect(() => Settings.checkPresent({ ...S3, [`JSCHED_ARTIFACT_${name}`]: value })).toThrow(
      new RegExp(`^JSCHED_ARTIFACT_${name} ${words}(?!.*hunter2).*$`),
    );
  });

  it("stop the start if the directory can't be made", async () => {
    const file = join(await temporaryFolder(), 'file');
    await writeFile(file, '');
    await expect(startScheduler({ JSCHED_ARTIFACT_DIR: join(file, 'store') })).rejects.toThrow(
      /^JSCHED_ARTIFACT_DIR can't be used: .*ENOTDIR/,
    );
  });
});

describe("an artifact's path", () => {
  const path = fc.string({
    unit: fc.constantFrom('..', '.', '/', '\\', '%2F', ' ', '\0', 'a', 'A', '长', 'x'.repeat(300)),
  });

  it('gives a short, plain name in the store, which no other shares in any case', () => {
    fc.assert(
      fc.property(path, path, (a, b) => {
        expect(storedName(a)).toMatch(/^[\da-f]{32}-[\w.-]{0,60}(?<!\.)$/);
        expect(storedName(a).toLowerCase() === storedName(b).toLowerCase()).toBe(a === b);
      }),
    );
  });

  it('names no other page of the controller', async () => {
    const jenkins = await startJenkins();
    const client = new JenkinsClient({
      url: jenkins.url,
      username: 'admin',
      secret: jenkins.token,
      caCertificate: null,
    });
    onCleanup(() => client.close());
    for (const listed of ['../../config.xml', 'a/./b', '/a', 'a/', '*zip*', 'a/*plain*'])
      expect(await client.executions.download({ job: 'job', number: 1 }, listed)).toBeNull();
    expect(jenkins.requestCount).toBe(0);
  });
});

describe('a copy', () => {
  it.each([
    [[], 0, 'copied'],
    [['copied', 'copied'], 2, 'copied'],
    [['copied', 'skipped'], 2, 'partial'],
    [['copied'], 2, 'partial'],
    [['skipped', 'failed'], 3, 'failed'],
  ] as const)('with files %j of %i ends as %s', (states, total, status) => {
    const files = states.map((state) => ({ state, reason: 'Why.' }));
    const outcome = outcomeOf(files, total);
    expect([outcome.status, outcome.reason === null]).toEqual([status, status === 'copied']);
  });

  it('pauses twice as long after each failure, up to five minutes', () => {
    expect([1, 2, 3, 9, 10, 5000].map((tries) => pauseAfter(tries, 1000) / 1000)).toEqual([1, 2, 4, 256, 300, 300]);
  });
});
