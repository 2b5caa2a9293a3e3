// The scheduler's memory while it copies a small and a large artifact, and serves each again.
// Run `sh scripts/setup.sh && sh scripts/setup-s3.sh` first.
import { createHash, randomBytes } from 'node:crypto';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { accessTo, ADMIN_TOKEN } from '../rig/api.mjs';
import { Cluster } from '../rig/cluster.mjs';
import { concurrentJob } from '../rig/job-xml.mjs';
import { startProxy } from '../rig/proxy.mjs';
import { startS3 } from '../rig/s3.mjs';
import { SimulatedJenkins } from '../rig/simulator.mjs';
import { delay } from '../rig/wait.mjs';
import { inSeconds, judge, machine, printTable } from './lib/figures.mjs';
import { readInputs } from './lib/inputs.mjs';
import { megabytesOf } from './lib/usage.mjs';

const MIB = 1024 * 1024;
const { small, large } = readInputs({ small: [128, 1], large: [2048, 2] });
const SIZES_MIB = [small, large];
const MOST_RATIO = 1.5;
const BLOCK = randomBytes(MIB);
const ARCHIVER =
  '<publishers><hudson.tasks.ArtifactArchiver><artifacts>*</artifacts></hudson.tasks.ArtifactArchiver></publishers>';

const blocks = (count) => Array(count).fill(BLOCK);

/** The simulator keeps files in memory, so a proxy before it makes up an artifact of as many MiB as its name says. */
function inflate(request, response) {
  const mib = Number(request.url.split('/artifact/')[1]);
  if (mib) Readable.from(blocks(mib)).pipe(response.writeHead(200, { 'content-length': mib * MIB }));
}

async function peakDuring({ pid }, work) {
  let peak = 0;
  const finished = work.then(() => true);
  do peak = Math.max(peak, megabytesOf(pid));
  while (!(await Promise.race([finished, delay(100)])));
  return peak;
}

async function copyAndServe({ api, first }, mib) {
  await api('PUT', `/jobs/j${mib}`, { configXml: concurrentJob(`touch ${mib}`, ARCHIVER) });
  const { id } = await api('POST', '/builds', { job: `j${mib}` });
  let copy;
  while (!(copy = (await api('GET', `/builds/${id}/artifacts`)).copy)?.finishedAt) await delay(200);
  if (copy.status !== 'copied') throw new Error(copy.reason);

  const headers = { authorization: `Bearer ${ADMIN_TOKEN}` };
  const answer = await fetch(`${first.url}/api/v1/builds/${id}/artifacts/${mib}`, { headers });
  if (!answer.headers.has('repr-digest')) throw new Error('the download did not come from the store');
  const [got, wanted] = [createHash('sha1'), createHash('sha1')];
  for await (const piece of answer.body) got.update(piece);
  for (const block of blocks(mib)) wanted.update(block);
  if (got.digest('hex') !== wanted.digest('hex')) throw new Error('the copy differs from the artifact');
  return Date.parse(copy.finishedAt) - Date.parse(copy.requestedAt);
}

async function measure(name, env) {
  const jenkins = await SimulatedJenkins.start();
  const proxy = await startProxy(jenkins.url, { before: inflate });
  try {
    return await Cluster.run({ env }, async (cluster) => {
      await cluster.api('PUT', '/controllers/one', accessTo({ url: proxy.url, token: jenkins.token }));
      const idle = megabytesOf(cluster.first.pid);
      const peaks = [];
      let tookMs;
      for (const mib of SIZES_MIB)
        peaks.push(
          await peakDuring(
            cluster.first,
            copyAndServe(cluster, mib).then((ms) => (tookMs = ms)),
          ),
        );
      return { name, idle, peaks, tookMs, ratio: peaks[1] / peaks[0] };
    });
  } finally {
    proxy.close();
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
