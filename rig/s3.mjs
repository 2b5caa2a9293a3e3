// A private SeaweedFS on loopback, for the tests and the benchmark. scripts/setup-s3.sh installs it.
const { spawn } = require('node:child_process');
const { randomBytes } = require('node:crypto');
const events = require('node:events');
const { existsSync } = require('node:fs');
const { mkdtemp, rm, writeFile } = require('node:fs/promises');
const { createServer } = require('node:net');
const { tmpdir } = require('node:os');
const path = require('node:path');
const { setTimeout: delay } = require('node:timers/promises');
const { S3 } = require('@aws-sdk/client-s3');

const INSTALLED = path.join(__dirname, '../.tools/seaweedfs/bin/weed');
const PARTS = ['master', 'volume', 'filer', 's3'];
const PORTS = PARTS.flatMap((part) => [`${part}.port`, `${part}.port.grpc`]);
const BUCKET = 'artifacts';
const PATIENCE_MS = 50_000;
/** The shell kills the server when its standard input closes, which also happens when this process is killed. */
const TETHER = 'exec 3<&0; "$@" & server=$!; (read -r _ <&3; kill -9 $server) & wait $server';

async function freePorts() {
  const servers = PORTS.map(() => createServer().listen(0, '127.0.0.1'));
  await Promise.all(servers.map((server) => events.once(server, 'listening')));
  const ports = Object.fromEntries(PORTS.map((name, index) => [name, servers[index].address().port]));
  await Promise.all(servers.map((server) => events.once(server.close(), 'close')));
  return ports;
}

/**
 * Resolves once a bucket has taken a write, with the scheduler's `settings` for it and a `client` to look into it.
 * SeaweedFS 4.18 holds up further writes until it is 15 s old.
 */
async function startS3() {
  const folder = await mkdtemp(path.join(tmpdir(), 'jsched-s3-'));
  const [accessKey, secretKey] = [8, 20].map((bytes) => randomBytes(bytes).toString('hex'));
  const identity = {
    name: 'jsched',
    credentials: [{ accessKey, secretKey }],
    actions: ['Admin', 'Read', 'Write', 'List'],
  };
  await writeFile(path.join(folder, 's3.json'), JSON.stringify({ identities: [identity] }));
  const ports = await freePorts();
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
    'filer.localSocket': path.join(folder, 'filer.sock'),
    s3: true,
    's3.config': path.join(folder, 's3.json'),
    's3.localSocket': path.join(folder, 's3.sock'),
    's3.port.iceberg': 0,
  };
  const command = [existsSync(INSTALLED) ? INSTALLED : 'weed', '-logtostderr', 'server'];
  command.push(...Object.entries(flags).map(([name, value]) => `-${name}=${value}`));
  const child = spawn('sh', ['-c', TETHER, 'sh', ...command], {
    cwd: folder,
    env: { PATH: process.env.PATH, HOME: folder },
    stdio: ['pipe', 'ignore', 'pipe'],
  });
  const exited = events.once(child, 'exit');
  let said = '';
  child.stderr.on('data', (text) => (said = (said + text).slice(-2000)));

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
    child.stdin.destroy();
    await exited;
    // No flag moves these.
    const sockets = PARTS.map((part) => `/tmp/seaweedfs-${part}-grpc-${ports[`${part}.port.grpc`]}.sock`);
    await Promise.all([folder, ...sockets].map((left) => rm(left, { recursive: true, force: true })));
  };
  const takesWrites = async () => {
    await client.headBucket({ Bucket: BUCKET }).catch(() => client.createBucket({ Bucket: BUCKET }));
    return client.putObject({ Bucket: BUCKET, Key: 'ready', Body: Buffer.alloc(4096) });
  };
  for (const deadline = performance.now() + PATIENCE_MS; !(await takesWrites().catch(() => false)); await delay(100)) {
    if (child.exitCode === null && performance.now() < deadline) continue;
    await stop();
    throw new Error(`SeaweedFS did not start; "sh scripts/setup-s3.sh" installs it. It said:\n${said}`);
  }
  const settings = {
    JSCHED_ARTIFACT_S3_ENDPOINT: endpoint,
    JSCHED_ARTIFACT_S3_BUCKET: BUCKET,
    JSCHED_ARTIFACT_S3_ACCESS_KEY: accessKey,
    JSCHED_ARTIFACT_S3_SECRET_KEY: secretKey,
  };
  return { settings, client, bucket: BUCKET, stop };
}

module.exports = { startS3 };
