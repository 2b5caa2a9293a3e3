import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import fc from 'fast-check';
import { storedName } from '../../src/builds/artifacts/store/artifact-store';
import { outcomeOf, retryDelayMs } from '../../src/builds/artifacts/transfer/transfer-outcome';
import { JenkinsClient } from '../../src/jenkins/client/jenkins-client';
import { makeCopy } from '../../src/jenkins/job-xml/copy/job-copy';
import { parseXml } from '../../src/jenkins/job-xml/dom/xml';
import { configuredDiscardRule, declaredRule } from '../../src/jenkins/job-xml/facts/discard-rule';
import { SCRIPTED_TRACKER } from '../../src/jenkins/job-xml/facts/job-triggers';
import { Settings } from '../../src/platform/config/settings';
import { startJenkins } from '../support/api';
import { onCleanup, temporaryFolder } from '../support/cleanup';
import { freestyle, pipeline } from '../support/job-xml';
import { startScheduler, testEnvironment } from '../support/scheduler';
import { discarder } from './stage';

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
    ['S3_CREDENTIALS', 'hunter2', 'must be keys or aws'],
    ['S3_SECRET', 'hunter2', 'is not a setting'],
    ['DIR', '/hunter2', 'and JSCHED_ARTIFACT_S3_ENDPOINT are both set'],
    ['LIMIT_BYTES', '2GB', 'must be a whole number'],
  ])('name a bad %s of "%s", and repeat no value', (name, value, words) => {
    expect(() => Settings.checkPresent({ ...S3, [`JSCHED_ARTIFACT_${name}`]: value })).toThrow(
      new RegExp(`^JSCHED_ARTIFACT_${name} ${words}(?!.*hunter2).*$`),
    );
  });

  it('take keys or the credentials of AWS, and never both', () => {
    const aws = { ...S3, JSCHED_ARTIFACT_S3_CREDENTIALS: 'aws', JSCHED_ARTIFACT_S3_ACCESS_KEY: '' };
    expect(() => Settings.checkPresent(aws)).toThrow(/^JSCHED_ARTIFACT_S3_SECRET_KEY is set beside .*choose one$/);
    expect(() => Settings.checkPresent({ ...aws, JSCHED_ARTIFACT_S3_SECRET_KEY: '' })).not.toThrow();
  });

  it.each([
    [{}, '/default'],
    [{ JSCHED_ARTIFACT_DIR: '/named' }, '/named'],
    [{ JSCHED_ARTIFACT_DIR: 'None' }, undefined],
    [S3, undefined],
  ])('with a default directory and %j name the directory %s', async (given, folder) => {
    const settings = { DATABASE_URL: 'mysql://db.test/jsched', JSCHED_ARTIFACT_DEFAULT_DIR: '/default', ...given };
    expect(new Settings(await testEnvironment(settings)).env.JSCHED_ARTIFACT_DIR).toBe(folder);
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

describe("a job's rule", () => {
  const property = (limits) => `<properties>${discarder(limits)}</properties>`;
  const OLD = '<logRotator><daysToKeep>7</daysToKeep></logRotator>';
  const BY_SCRIPT = `<actions><${SCRIPTED_TRACKER}><jobPropertyDescriptors><string>jenkins.model.BuildDiscarderProperty</string></jobPropertyDescriptors></${SCRIPTED_TRACKER}></actions>`;
  const stamp = { installationId: 'a', jobId: 1, versionId: 1, name: 'job' };
  const copyOf = (configXml) => makeCopy({ configXml, stamp, triggerToken: '', declare: {} });

  it.each([
    ['', null],
    [property({}), null],
    [property({ numToKeep: 500 }), { builds: 500, days: null, removeLastBuild: false }],
    [property({ numToKeep: 9, artifactNumToKeep: 0, daysToKeep: 3, artifactDaysToKeep: 5 }), { builds: 0, days: 3 }],
    [property({ artifactDaysToKeep: 5, removeLastBuild: true }), { builds: null, days: 5, removeLastBuild: true }],
    [OLD, { builds: null, days: 7 }],
    [OLD + property({ numToKeep: 2 }), { builds: 2, days: null }],
    [property({ numToKeep: 2 }).replace('hudson.tasks.LogRotator', 'some.plugin.Discarder'), null],
  ])('in %s is %j', (xml, rule) =>
    expect({ rule: configuredDiscardRule(parseXml(freestyle('true', xml))) }).toMatchObject({ rule }),
  );

  it('gives its copy no limit where it has none, which Jenkins would read as 0', () =>
    expect(copyOf(freestyle('true', OLD))).toContain('<daysToKeep>7</daysToKeep><numToKeep>-1</numToKeep>'));

  it('is not the one that an earlier run of its script has left in the file', () => {
    const xml = pipeline('echo "hi"', BY_SCRIPT + property({ numToKeep: 2 }));
    expect([configuredDiscardRule(parseXml(xml)), declaredRule(parseXml(xml))?.builds]).toEqual([null, 2]);
    expect(copyOf(xml)).not.toContain('BuildDiscarderProperty');
  });
});

describe('a transfer', () => {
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
    expect([1, 2, 3, 9, 10, 5000].map((tries) => retryDelayMs(tries, 1000) / 1000)).toEqual([1, 2, 4, 256, 300, 300]);
  });
});
