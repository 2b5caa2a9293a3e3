// The scheduler's memory while it copies a small and a large artifact, and serves each again.
// Run `sh scripts/setup.sh && sh scripts/setup-s3.sh` first.
import { execFile } from 'node:child_process';
import { createHash, randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { mkdtemp, rm } from 'node:fs/promises';
import { createServer, request } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { setTimeout as delay } from 'node:timers/promises';
import { promisify } from 'node:util';
import { SimulatedJenkins } from '../dist/devtools/simulator/index.js';
import { startS3 } from '../scripts/s3-server.js';
import { inSeconds, judge, printTable } from './figures.mjs';
import { machine, shellJob, withScheduler } from './scheduler.mjs';

const MIB = 1024 * 1024;
const SIZES_MIB = [128, 2048];
const MOST_RATIO = 1.5;
const TOKEN = 'token-for-benchmarks';
const BLOCK = randomBytes(MIB);
const ARCHIVER =
  '<publishers><hudson.tasks.ArtifactArchiver><artifacts>*</artifacts></hudson.tasks.ArtifactArchiver></publishers>';

const blocks = (count) => Array(count).fill(BLOCK);

async function listen(server) {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return server.address().port;
}

/** The simulator keeps files in memory, so a proxy before it makes up an artifact of as many MiB as its name says. */
const inflater = (jenkins) =>
  createServer((asked, answer) => {
    const mib = Number(asked.url.split('/artifact/')[1]);
    if (mib) return void Readable.from(blocks(mib)).pipe(answer.writeHead(200, { 'content-length': mib * MIB }));
    const onward = request(jenkins.url + asked.url, { method: asked.method, headers: asked.headers }, (given) =>
      given.pipe(answer.writeHead(given.statusCode, given.headers)),
    );
    asked.pipe(onward.on('error', () => answer.destroy()));
  });

async function residentMib() {
  const { stdout } = await promisify(execFile)('ps', ['-A', '-ww', '-o', 'ppid=,rss=,args=']);
  const processes = stdout.split('\n').map((line) => line.trim().split(/\s+/));
  return processes.find((fields) => Number(fields[0]) === process.pid && fields.at(-1) === 'serve')[1] / 1024;
}

async function peakDuring(work) {
  let peak = 0;
  const finished = work.then(() => true);
  do peak = Math.max(peak, await residentMib());
  while (!(await Promise.race([finished, delay(100)])));
  return peak;
}

async function copyAndServe(api, port, mib) {
  await api('PUT', `/jobs/j${mib}`, { configXml: shellJob(`touch ${mib}`, ARCHIVER) });
  const { id } = await api('POST', '/builds', { job: `j${mib}` });
  let copy;
  while (!(copy = (await api('GET', `/builds/${id}/artifacts`)).copy)?.finishedAt) await delay(200);
  if (copy.status !== 'copied') throw new Error(copy.reason);

  const headers = { authorization: `Bearer ${TOKEN}` };
  const answer = await fetch(`http://127.0.0.1:${port}/api/v1/builds/${id}/artifacts/${mib}`, { headers });
  if (!answer.headers.has('repr-digest')) throw new Error('the download did not come from the store');
  const [got, wanted] = [createHash('sha1'), createHash('sha1')];
  for await (const piece of answer.body) got.update(piece);
  for (const block of blocks(mib)) wanted.update(block);
  if (got.digest('hex') !== wanted.digest('hex')) throw new Error('the copy differs from the artifact');
  return Date.parse(copy.finishedAt) - Date.parse(copy.requestedAt);
}

async function measure(name, settings) {
  const jenkins = await SimulatedJenkins.start();
  const [proxy, placeholder] = [inflater(jenkins), createServer()];
  const [proxyPort, port] = [await listen(proxy), await listen(placeholder)];
  await once(placeholder.close(), 'close');
  try {
    return await withScheduler({ ...settings, PORT: String(port), JSCHED_ADMIN_TOKEN: TOKEN }, async (api) => {
      const url = `http://127.0.0.1:${proxyPort}`;
      await api('PUT', '/controllers/one', { url, username: 'admin', apiToken: jenkins.token });
      const idle = await residentMib();
      const peaks = [];
      let tookMs;
      for (const mib of SIZES_MIB)
        peaks.push(await peakDuring(copyAndServe(api, port, mib).then((ms) => (tookMs = ms))));
      return { name, idle, peaks, tookMs, ratio: peaks[1] / peaks[0] };
    });
  } finally {
    proxy.close().closeAllConnections();
    await jenkins.close();
  }
}

console.log(`Resident memory of the scheduler, with a simulated controller, on ${machine}`);
const folder = await mkdtemp(join(tmpdir(), 'jsched-bench-'));
const inDirectory = await measure('directory', { JSCHED_ARTIFACT_DIR: folder }).finally(() =>
  rm(folder, { recursive: true }),
);
const s3 = await startS3();
const results = [inDirectory, await measure('S3 (SeaweedFS)', s3.settings).finally(s3.stop)];
printTable([
  ['store', 'idle', ...SIZES_MIB.map((mib) => `peak with ${mib} MiB`), 'ratio', 'the large copy took'],
  ...results.map(({ name, idle, peaks, ratio, tookMs }) => [
    name,
    ...[idle, ...peaks].map((mib) => `${Math.round(mib)} MiB`),
    ratio.toFixed(2),
    inSeconds(tookMs),
  ]),
]);
judge(
  `${SIZES_MIB[1] / SIZES_MIB[0]} times the bytes take at most ${MOST_RATIO} times the memory`,
  results.every(({ ratio }) => ratio <= MOST_RATIO),
);
