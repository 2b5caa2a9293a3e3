// How long the page's main thread is held at a time, by a 64 MB log and by a backlog of a million builds.
import { execSync } from 'node:child_process';
import { mkdtemp, rm } from 'node:fs/promises';
import { cpus, tmpdir } from 'node:os';
import { join } from 'node:path';
import { chromium } from 'playwright-core';
import { startServer } from '../../dist/cli/server/start-server.js';
import { Database } from '../../dist/platform/database.js';
import { completeEnvironment } from '../../dist/platform/embedded/data-dir.js';
import { Log } from '../../dist/platform/log.js';
import { Settings } from '../../dist/platform/settings.js';

const TOKEN = 'token-for-measurements';
const CHUNK_BYTES = 256 * 1024;
const CHUNKS = 256;
const BACKLOG = 1_000_000;
const LANES = 20;
const WATCH_MS = 10_000;

async function call({ url }, method, path, body = {}) {
  const headers = { authorization: `Bearer ${TOKEN}`, 'content-type': 'application/json' };
  const answer = await fetch(`${url}/api/v1${path}`, { method, headers, body: JSON.stringify(body) });
  if (!answer.ok) throw new Error(`${method} ${path}: ${await answer.text()}`);
  return answer.json();
}

async function addLongLog(server, database) {
  const { id } = await call(server, 'POST', '/builds', { job: 'app' });
  await call(server, 'POST', `/builds/${id}/cancel`);
  const line = `${'[\x1b[1;34mINFO\x1b[m] Compiling a source file, in \x1b[32mcolour\x1b[0m'.padEnd(63)}\n`;
  const chunk = Buffer.alloc(CHUNK_BYTES, line);
  for (let start = 0; start < CHUNKS * CHUNK_BYTES; start += CHUNK_BYTES)
    await database.rows('INSERT INTO log_chunks (buildId, start, stop, bytes) VALUES (?, ?, ?, ?)', [
      id,
      start,
      start + CHUNK_BYTES,
      chunk,
    ]);
  await database.rows('REPLACE INTO logs (buildId, size, attemptId, anchor, taken, length) VALUES (?, ?, 0, 0, 0, 0)', [
    id,
    CHUNKS * CHUNK_BYTES,
  ]);
  return id;
}

/** Submits the head of each lane, and copies it with MariaDB's table of numbers. */
async function addBacklog(server, database) {
  const copied =
    'tenant, jobId, versionId, status, lane, priority, requires, onLoss, parameters, metadata, submittedBy, requestId, createdAt';
  for (let lane = 0; lane < LANES; lane++) {
    const { id } = await call(server, 'POST', '/builds', { job: 'app', requires: { labels: `kind${lane}` } });
    await database.rows(
      `INSERT INTO builds (${copied}, number, requestKey) SELECT ${copied}, seq, CONCAT(id + 1000000, seq + 1000000)
       FROM (SELECT * FROM builds WHERE id = ? LIMIT 1) head JOIN seq_2_to_${BACKLOG / LANES}`,
      [id],
    );
  }
}

/** Prints the longest task from the moment that `path` is shown until `work` is done. */
async function watch(page, path, work) {
  await page.evaluate((to) => {
    globalThis.longest = 0;
    history.pushState(null, '', to);
  }, path);
  const began = performance.now();
  await work();
  const longest = await page.evaluate(() => Math.round(globalThis.longest));
  console.log(
    `${path.padEnd(24)}longest task ${longest || 'under 50'} ms, in ${((performance.now() - began) / 1000).toFixed(1)} s`,
  );
}

async function measure(server, browser) {
  const database = server.app.get(Database);
  await call(server, 'PUT', '/jobs/app', { configXml: '<project/>' });
  const id = await addLongLog(server, database);
  await addBacklog(server, database);
  const page = await browser.newPage({ locale: 'en-US', viewport: { width: 1440, height: 900 } });
  page.setDefaultTimeout(120_000);
  await page.goto(`${server.url}/tokens#token=${TOKEN}`);
  await page.getByText('No tokens yet').waitFor();
  await page.evaluate(() =>
    new PerformanceObserver((tasks) => {
      for (const { duration } of tasks.getEntries()) globalThis.longest = Math.max(globalThis.longest, duration);
    }).observe({ type: 'longtask' }),
  );
  console.log(`Chromium ${browser.version()} on ${cpus().length} cores of ${cpus()[0].model}`);
  const bar = page.locator('.log-bar');
  await watch(page, `/builds/${id}/`, () => bar.getByText('1,048,576 lines').waitFor());
  await watch(page, `/builds/${id}/log`, async () => {
    await bar.locator('input[type=search]').fill('in colour');
    await bar.getByText('1 of 1,048,576', { exact: true }).waitFor();
    await page.locator('.log').hover();
    for (let turn = 0; turn < 50; turn++) await page.mouse.wheel(0, 400_000);
  });
  for (const [path, text] of [
    ['/queue', '1,000,000'],
    ['/builds?status=queued', 'app #50000'],
    ['/', '49,999 behind it'],
  ])
    await watch(page, path, () => Promise.all([page.getByText(text).first().waitFor(), page.waitForTimeout(WATCH_MS)]));
}

const undo = [];
try {
  const folder = await mkdtemp(join(tmpdir(), 'jsched-measure-'));
  undo.push(() => rm(folder, { recursive: true }));
  const stores = await completeEnvironment({ PORT: '0', JSCHED_DATA_DIR: folder, JSCHED_ADMIN_TOKEN: TOKEN });
  undo.push(() => stores.stop());
  const server = await startServer(new Settings(stores.environment), new Log('error'));
  undo.push(() => server.stop());
  const executablePath =
    process.env.JSCHED_TEST_CHROMIUM ?? execSync('command -v chromium', { encoding: 'utf8' }).trim();
  const browser = await chromium.launch({ executablePath, args: ['--disable-gpu', '--disable-quic'] });
  undo.push(() => browser.close());
  await measure(server, browser);
} finally {
  for (const step of undo.reverse()) await step();
}
