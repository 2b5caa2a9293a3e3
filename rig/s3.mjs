import { randomBytes } from 'node:crypto';
import { existsSync } from 'node:fs';
import { rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { S3 } from '@aws-sdk/client-s3';
import { condaProgram } from './conda.mjs';
import { freePort } from './net.mjs';
import { Sandbox } from './sandbox.mjs';

const PARTS = ['master', 'volume', 'filer', 's3'];
const BUCKET = 'artifacts';

/**
 * A SeaweedFS on loopback. Resolves once a bucket has taken a write, with the scheduler's `settings` for it and a
 * `client` to look into it. SeaweedFS 4.18 holds up further writes until it is 15 s old.
 */
export async function startS3() {
  const installed = condaProgram('seaweedfs', 'weed');
  const sandbox = new Sandbox();
  const { folder } = sandbox;
  const [accessKey, secretKey] = [8, 20].map((bytes) => randomBytes(bytes).toString('hex'));
  const identity = {
    name: 'jsched',
    credentials: [{ accessKey, secretKey }],
    actions: ['Admin', 'Read', 'Write', 'List'],
  };
  await writeFile(join(folder, 's3.json'), JSON.stringify({ identities: [identity] }));
  const ports = {};
  for (const part of PARTS) for (const name of [`${part}.port`, `${part}.port.grpc`]) ports[name] = await freePort();
  const flags = {
    ...ports,
    dir: folder,
    ip: '127.0.0.1',
    'ip.bind': '127.0.0.1',
    'master.telemetry': false,
    'master.peers': 'none',
    'master.volumeSizeLimitMB': 1024,
    'volume.max': 32,
    'volume.minFreeSpace': '100MiB',
    'filer.localSocket': join(folder, 'filer.sock'),
    s3: true,
    's3.config': join(folder, 's3.json'),
    's3.localSocket': join(folder, 's3.sock'),
    's3.port.iceberg': 0,
  };
  const command = [existsSync(installed) ? installed : 'weed', '-logtostderr', 'server'];
  command.push(...Object.entries(flags).map(([name, value]) => `-${name}=${value}`));

  const endpoint = `http://127.0.0.1:${ports['s3.port']}`;
  process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED = 'true';
  const client = new S3({
    endpoint,
    region: 'us-east-1',
    forcePathStyle: true,
    credentials: { accessKeyId: accessKey, secretAccessKey: secretKey },
    defaultsMode: 'standard',
    maxAttempts: 1,
  });
  const stop = async () => {
    client.destroy();
    await sandbox.close();
    // No flag moves these.
    const sockets = PARTS.map((part) => `/tmp/seaweedfs-${part}-grpc-${ports[`${part}.port.grpc`]}.sock`);
    await Promise.all(sockets.map((left) => rm(left, { force: true })));
  };
  const takesWrites = async () => {
    await client.headBucket({ Bucket: BUCKET }).catch(() => client.createBucket({ Bucket: BUCKET }));
    return client.putObject({ Bucket: BUCKET, Key: 'ready', Body: Buffer.alloc(4096) });
  };
  await sandbox.startServer('seaweedfs', command, takesWrites, { env: { HOME: folder } }).catch(async (error) => {
    await stop();
    throw new Error('SeaweedFS did not start; "sh scripts/setup-s3.sh" installs it', { cause: error });
  });
  const settings = {
    JSCHED_ARTIFACT_S3_ENDPOINT: endpoint,
    JSCHED_ARTIFACT_S3_BUCKET: BUCKET,
    JSCHED_ARTIFACT_S3_ACCESS_KEY: accessKey,
    JSCHED_ARTIFACT_S3_SECRET_KEY: secretKey,
  };
  return { settings, client, bucket: BUCKET, stop };
}
