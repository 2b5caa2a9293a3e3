// Each instance is a process with an environment of its own, in which all of AWS' services are servers on loopback.
import { once } from 'node:events';
import { writeFile } from 'node:fs/promises';
import { createServer, type RequestListener } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { Instance } from '../../rig/instance.mjs';
import { Api } from '../support/api';
import { newSandbox, onCleanup } from '../support/cleanup';
import { OUTSIDE, startForwardProxy } from '../support/forward-proxy';
import { migratedDatabase } from '../support/migrated-database';
import { ADMIN_TOKEN, testEnvironment } from '../support/scheduler';
import { lockedBucket } from './locked-bucket';
import { jobArchiving, jobWriting, transferIs } from './stage';

async function serve(handle: (...given: Parameters<RequestListener>) => unknown) {
  const server = createServer(handle).listen(0, OUTSIDE);
  await once(server, 'listening');
  onCleanup(() => server.close().closeAllConnections());
  return `${OUTSIDE}:${(server.address() as AddressInfo).port}`;
}

async function setup(settingsIn: (folder: string) => Record<string, string>) {
  const [sandbox, bucket, asked] = [newSandbox(), lockedBucket(), [] as string[]];
  const Expiration = new Date(Date.now() + 3_600_000).toISOString();
  const role = { Code: 'Success', AccessKeyId: 'ROLE', SecretAccessKey: 's', Token: 'of-role', Expiration };
  const metadata = await serve(({ url }, response) => {
    asked.push('metadata');
    response.end(url.endsWith('/builder') ? JSON.stringify(role) : url.endsWith('/token') ? 'token' : 'builder');
  });
  const sts = await serve(async (request, response) => {
    asked.push(`sts ${new URLSearchParams(await text(request)).get('WebIdentityToken')}`);
    const credentials = `<AccessKeyId>POD</AccessKeyId><SecretAccessKey>s</SecretAccessKey><SessionToken>of-pod</SessionToken><Expiration>${Expiration}</Expiration>`;
    response.end(
      `<AssumeRoleWithWebIdentityResponse><AssumeRoleWithWebIdentityResult><Credentials>${credentials}</Credentials></AssumeRoleWithWebIdentityResult></AssumeRoleWithWebIdentityResponse>`,
    );
  });
  const [s3, proxy] = await Promise.all([serve(bucket.handle), startForwardProxy()]);
  await writeFile(join(sandbox.folder, 'token'), 'identity');
  const env = await testEnvironment({
    DATABASE_URL: await migratedDatabase(),
    HOME: sandbox.folder,
    HTTP_PROXY: proxy.url,
    AWS_EC2_METADATA_SERVICE_ENDPOINT: `http://${metadata}`,
    AWS_ENDPOINT_URL: `http://${sts}`,
    AWS_ENDPOINT_URL_STS: `http://${sts}`,
    JSCHED_ARTIFACT_S3_ENDPOINT: `http://${s3}`,
    JSCHED_ARTIFACT_S3_BUCKET: 'artifacts',
    ...settingsIn(sandbox.folder),
  });
  const instance = new Instance(sandbox, { env, nodeFlags: ['-r', join(__dirname, '../support/only-loopback.js')] });
  await instance.start();
  const api = new Api(instance.url, ADMIN_TOKEN);
  await api.addController('one');
  async function store(xml = jobArchiving({ 'a.txt': 'text' })) {
    await api.saveJob('job', xml);
    await transferIs(api, await api.run('job'), 'copied');
    return { signers: [...bucket.signers], asked: [...new Set(asked)], proxied: proxy.asked().sort() };
  }
  return { store, bucket, s3, sts };
}

const webIdentityIn = (folder: string) => ({
  AWS_WEB_IDENTITY_TOKEN_FILE: join(folder, 'token'),
  AWS_ROLE_ARN: 'arn:aws:iam::123456789012:role/builder',
});

describe('an S3 store with Object Lock', () => {
  it('takes files in parts by its keys, and no other credentials are looked for', async () => {
    const { store, bucket, s3 } = await setup((folder) => ({
      ...webIdentityIn(folder),
      AWS_DEFAULTS_MODE: 'auto',
      JSCHED_ARTIFACT_S3_ACCESS_KEY: 'KEY',
      JSCHED_ARTIFACT_S3_SECRET_KEY: 'secret',
    }));
    const outcome = await store(jobWriting('yes 0123456789 | head -c 6000000 > big'));
    expect(outcome).toEqual({ signers: ['KEY'], asked: [], proxied: [s3] });
    expect([...bucket.objects.values()].map((parts) => parts.length)).toEqual([1, 2]);
  });

  it("takes the instance's role if that is chosen, which is asked for past the proxy", async () => {
    const { store, s3 } = await setup(() => ({ JSCHED_ARTIFACT_S3_CREDENTIALS: 'aws' }));
    expect(await store()).toEqual({ signers: ['ROLE of-role'], asked: ['metadata'], proxied: [s3] });
  });

  it('takes a web identity if that is chosen, which is exchanged through the proxy', async () => {
    const { store, s3, sts } = await setup((folder) => ({
      ...webIdentityIn(folder),
      AWS_EC2_METADATA_DISABLED: 'true',
      JSCHED_ARTIFACT_S3_CREDENTIALS: 'aws',
    }));
    expect(await store()).toEqual({ signers: ['POD of-pod'], asked: ['sts identity'], proxied: [s3, sts].sort() });
  });
});
