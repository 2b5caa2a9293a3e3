// Whether a 64 MB log or a backlog of a million freezes the page: the longest task of Chromium's main thread, and the
// time until the page shows all of it. Run `sh scripts/setup.sh && sh scripts/setup-browser.sh` first.
import { loadavg } from 'node:os';
import { ADMIN_TOKEN } from '../rig/api.mjs';
import { launchChromium } from '../rig/chromium.mjs';
import { Cluster } from '../rig/cluster.mjs';
import { delay } from '../rig/wait.mjs';
import { inSeconds, judge, machine, printTable } from './lib/figures.mjs';
import { readInputs, sized } from './lib/inputs.mjs';

const CHUNK_BYTES = 256 * 1024;
const LOG_BYTES = sized(256, 1) * CHUNK_BYTES;
const LINE = `${'[\x1b[1;34mINFO\x1b[m] Compiling a source file, in \x1b[32mcolour\x1b[0m'.padEnd(63)}\n`;
const LANES = 20;
/** A page of the backlog is left open for this long, as it reads its data again and again. */
const WATCH_MS = sized(10_000, 0);
/** A page that answers later than this feels slow. */
const LONGEST_TASK_MS = 200;

const { waiting } = readInputs({ waiting: [1_000_000, 60] });
const perLane = Math.ceil(waiting / LANES);
const written = (count) => count.toLocaleString('en');

/** A build that has ended, whose log repeats `text`. */
async function addLongLog(cluster, text) {
  const { id: buildId } = await cluster.api('POST', '/builds', { job: 'talker' });
  await cluster.api('POST', `/builds/${buildId}/cancel`, {});
  const bytes = Buffer.alloc(CHUNK_BYTES, text);
  for (let start = 0; start < LOG_BYTES; start += CHUNK_BYTES)
    await cluster.sql('INSERT INTO log_chunks SET ?', { buildId, start, stop: start + CHUNK_BYTES, bytes });
  await cluster.sql('REPLACE INTO logs (buildId, size, attemptId, anchor, taken, length) VALUES (?)', [
    [buildId, LOG_BYTES, 0, 0, 0, 0],
  ]);
  return buildId;
}

/** Submits the head of each lane, and copies it with MariaDB's table of numbers. */
async function addBacklog(cluster) {
  const copied =
    'tenant, jobId, versionId, status, lane, priority, requires, onLoss, parameters, metadata, submittedBy, requestId, createdAt';
  const heads = [];
  while (heads.length < LANES)
    heads.push(await cluster.api('POST', '/builds', { job: 'app', requires: { labels: `kind${heads.length}` } }));
  for (const [lane, { id }] of heads.entries())
    for (let from = 1; from < perLane; from += 10_000) {
      const number = `${LANES + lane * (perLane - 1)} + seq`;
      await cluster.sql(
        `INSERT INTO builds (${copied}, number, requestKey) SELECT ${copied}, ${number}, LPAD(${number}, 32, '0')
         FROM (SELECT * FROM builds WHERE id = ? LIMIT 1) head JOIN seq_${from}_to_${Math.min(from + 10_000, perLane) - 1}`,
        [id],
      );
    }
}

async function openDashboard(cluster, browser) {
  const page = await browser.newPage({ locale: 'en-US', viewport: { width: 1440, height: 900 } });
  page.setDefaultTimeout(120_000);
  await page.goto(`${cluster.first.url}/tokens#token=${ADMIN_TOKEN}`);
  await page.getByText('No tokens yet').waitFor();
  await page.evaluate(() => {
    globalThis.tasks = [];
    new PerformanceObserver((list) => globalThis.tasks.push(...list.getEntries())).observe({ type: 'longtask' });
  });
  return page;
}

/** `work` ends once its result is shown. Chromium reports only tasks of over 50 ms. */
async function watch(page, title, work, thenMs = sized(500, 0)) {
  const began = performance.now();
  await work();
  const shownMs = performance.now() - began;
  await delay(thenMs);
  const longestMs = Math.max(0, ...(await page.evaluate(() => globalThis.tasks.splice(0).map((it) => it.duration))));
  return { title, shownMs, longestMs };
}

/** As a link does. */
async function show(page, path, text) {
  await page.evaluate((to) => history.pushState(null, '', to), path);
  await page.locator('main').getByText(text).first().waitFor();
}

async function measure(cluster, browser) {
  for (const job of ['app', 'talker']) await cluster.api('PUT', `/jobs/${job}`, { configXml: '<project/>' });
  const [manyLines, oneLine] = [await addLongLog(cluster, LINE), await addLongLog(cluster, 'word ')];
  const lines = written(LOG_BYTES / LINE.length);
  const page = await openDashboard(cluster, browser);
  const results = [
    await watch(page, `a log of ${lines} coloured lines`, () => show(page, `/builds/${manyLines}/`, `${lines} lines`)),
    await watch(page, '  a search that matches each', async () => {
      await page.getByRole('searchbox').fill('in colour');
      await page.getByText(`1 of ${lines}`, { exact: true }).waitFor();
    }),
    await watch(page, '  50 turns of the wheel', async () => {
      await page.getByRole('log').hover();
      for (let turn = 0; turn < sized(50, 2); turn++) await page.mouse.wheel(0, 400_000);
    }),
    await watch(page, 'a log of one line', () => show(page, `/builds/${oneLine}/`, /^1 line · /)),
  ];
  await show(page, '/tokens', 'No tokens yet');
  await addBacklog(cluster);
  for (const [title, path, text] of [
    [`the queue, with ${written(LANES * perLane)} waiting`, '/queue', written(LANES * perLane)],
    ['  the list of them', '/builds?status=queued', `app #${LANES * perLane}`],
    ['  the overview', '/', `${written(perLane - 1)} behind it`],
  ])
    results.push(await watch(page, title, () => show(page, path, text), WATCH_MS));
  return results;
}

const browser = await launchChromium();
try {
  const results = await Cluster.run({}, (cluster) =>
    measure(cluster, browser).finally(() => browser.contexts()[0]?.close()),
  );

  console.log(`Chromium ${browser.version()} without a GPU, ${machine}, load average ${loadavg()[1].toFixed(1)}`);
  printTable([
    ['', 'all shown after', 'longest task'],
    ...results.map(({ title, shownMs, longestMs }) => [
      title,
      inSeconds(shownMs),
      longestMs ? `${longestMs.toFixed(0)} ms` : 'under 50 ms',
    ]),
  ]);
  judge(
    `no task holds the page for over ${LONGEST_TASK_MS} ms`,
    results.every(({ longestMs }) => longestMs <= LONGEST_TASK_MS),
  );
} finally {
  await browser.close();
}
