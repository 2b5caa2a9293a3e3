// What one tenant can do, within the stated limits or just past them, that might harm the others.
import { execFileSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { connect } from 'node:net';
import { delay, within } from '../../rig/wait.mjs';
import { job, onlyPaths, parameters, polling, shell, trigger } from './job-xml.mjs';

const [KB, MB] = [1024, 1024 ** 2];
/** How long a state that takes no further request is kept up. */
const HOLD_MS = 5000;
const NOWHERE = { requires: { labels: 'nowhere' } };
const WITH_TEXTS = job(parameters('Text', 'A', 'B', 'C'));

const inWords = ({ status, body }) => `${status} ${body.detail ?? body.message ?? ''}`.trim();
const ending = ({ status, reason }) => [status, reason].filter(Boolean).join(': ');
const numbers = (count) => Array.from({ length: count }, (_, index) => index);

function texts(bytes) {
  const text = 'x'.repeat(bytes / 3);
  return { parameters: { A: text, B: text, C: text } };
}

/** Four at a time. */
async function times(count, work) {
  const results = [];
  let next = 0;
  await Promise.all(
    numbers(4).map(async () => {
      while (next < count) results.push(await work(next++));
    }),
  );
  return results;
}

async function withWebhooks(tenant, work) {
  await times(35, (name) => tenant.send('PUT', `/webhooks/${name}`, { url: `${tenant.receiver}/${name}` }));
  const got = await work();
  await within(
    20_000,
    async () => (await tenant.send('GET', '/deliveries?status=pending')).body.items.length === 0,
    250,
  );
  // Through any fault, or they would multiply the cost of every later input.
  const remove = async (name) => [204, 404].includes((await tenant.send('DELETE', `/webhooks/${name}`)).status);
  await times(35, (name) => within(60_000, () => remove(name), 250));
  return got;
}

/** Saves a job and, if that is allowed, builds it. */
async function tryJob(tenant, configXml) {
  const saved = await tenant.save(configXml);
  return saved.status === 200 ? ending(await tenant.follow(await tenant.submit(saved))) : inWords(saved);
}

async function pushTo(tenant, count, xmlFor, ref, paths) {
  const url = `https://git.example.test/${randomUUID()}.git`;
  await times(count, (index) => tenant.save(xmlFor(url, index)));
  const [before, after] = ['1', '2'].map((digit) => digit.repeat(40));
  const commits = [{ id: after, message: 'A change', modified: paths }];
  const answer = await tenant.push({ ref, before, after, forced: false, repository: { clone_url: url }, commits });
  return `${inWords(answer)} ${answer.body.skipped?.[0]?.reason ?? ''}`;
}

/** Has its controller answer otherwise for a while. */
async function tampering(tenant, path, answerFor) {
  tenant.tamper = (asked, body) => asked.startsWith(path) && { body: answerFor(body) };
  await tenant.submit(await tenant.save(job()));
  await delay(HOLD_MS);
  const { state, problem, paused } = await tenant.controller();
  return `${state}: ${problem ?? paused ?? 'no problem'}`;
}

function withNode(tenant, changes) {
  return tampering(tenant, '/computer/api', (body) => {
    const { computer } = JSON.parse(body);
    return JSON.stringify({ computer: [{ ...computer[0], ...changes }] });
  });
}

function withQueue(tenant, items) {
  const body = Buffer.from(JSON.stringify({ items }));
  return tampering(tenant, '/queue/api', () => body);
}

const sizedInput = (play) => ({ sized: true, play });

/**
 * `play` gets the tenant and a function that scales a size, and says what became of the input. One that is `sized` makes
 * use of that function. `shares` needs a controller that serves the others too, and `ofMachine` is no tenant's doing alone.
 */
export const INPUTS = {
  'large-webhooks': sizedInput((tenant, sized) =>
    withWebhooks(tenant, async () => {
      const saved = await tenant.save(WITH_TEXTS);
      const builds = await times(4, async () => tenant.follow(await tenant.submit(saved, texts(sized(250 * KB)))));
      return ending(builds[0]);
    }),
  ),
  'large-expiry': sizedInput((tenant, sized) =>
    withWebhooks(tenant, async () => {
      const saved = await tenant.save(WITH_TEXTS, { waitTimeout: 1, ...NOWHERE });
      return ending(await tenant.follow(await tenant.submit(saved, texts(sized(250 * KB)))));
    }),
  ),
  'half-character': { play: (tenant) => tryJob(tenant, job('<assignedNode>&#xD800;</assignedNode>')) },
  'long-git-url': {
    play: (tenant) => tryJob(tenant, job(polling(`https://git.example.test/${'a'.repeat(70 * KB)}`, 'main'))),
  },
  'long-element': { play: (tenant) => tryJob(tenant, job(`<${'a'.repeat(70 * KB)}/>`)) },
  'long-offline-reason': {
    play: (tenant) => withNode(tenant, { offline: true, offlineCauseReason: 'a'.repeat(70 * KB) }),
  },
  'many-executors': { play: (tenant) => withNode(tenant, { numExecutors: 'many' }) },
  'refused-triggers': {
    shares: true,
    async play(tenant) {
      const { job: name } = await tenant.save(job());
      tenant.tamper = (path) => path === `/job/${name}/buildWithParameters` && { status: 500 };
      for (const version of numbers(3)) {
        const submitted = await tenant.submit(await tenant.save(job('', shell(`echo ${version}`)), {}, name));
        await tenant.follow(submitted, ({ attempts }) => attempts?.[0]?.finishedAt);
      }
      return (await tenant.controller()).keptOut ? 'the controller is kept out' : 'the controller stays in use';
    },
  },
  'slow-branch-pattern': sizedInput((tenant, sized) =>
    pushTo(
      tenant,
      sized(25),
      (url, index) => job(polling(url, `:origin/(\\w+[-/]?)+${'x?'.repeat(index)}`)),
      'refs/heads/dependabot/npm_and_yarn/typescript_eslint_parser-8.1.0',
      ['package.json'],
    ),
  ),
  'wide-commit': sizedInput((tenant, sized) =>
    pushTo(
      tenant,
      100,
      (url, index) => job(polling(url, 'main', onlyPaths(`services/a${index}/.*`))),
      'refs/heads/main',
      numbers(sized(50_000)).map((index) => `services/b/src/main/java/File${index}.java`),
    ),
  ),
  'many-steps': sizedInput(async (tenant, sized) =>
    inWords(await tenant.save(job('', shell(':').repeat(sized(16_000))))),
  ),
  'many-elements': sizedInput(async (tenant, sized) => inWords(await tenant.save(job('<a/>'.repeat(sized(250_000)))))),
  'deep-namespaces': sizedInput((tenant, sized) =>
    tryJob(
      tenant,
      job(
        numbers(sized(38_000))
          .map((index) => `<a xmlns:n${index}="u">`)
          .join('') + '</a>'.repeat(sized(38_000)),
      ),
    ),
  ),
  'long-label': sizedInput((tenant, sized) =>
    tryJob(tenant, job(`<assignedNode>${'a||'.repeat(sized(300_000))}a</assignedNode>`)),
  ),
  'timers-that-never-tick': sizedInput(async (tenant, sized) => {
    const saved = await tenant.save(job(trigger('TimerTrigger', '0 0 31 2 *\n'.repeat(sized(5000)))));
    return inWords(saved.status === 200 ? await tenant.send('GET', `/jobs/${saved.job}/triggers`) : saved);
  }),
  'large-page': sizedInput(async (tenant, sized) => {
    const saved = await tenant.save(WITH_TEXTS, NOWHERE);
    await times(sized(1000), () => tenant.submit(saved, texts(250 * KB)));
    const pages = await times(sized(40), () => tenant.send('GET', '/builds?limit=1000'));
    return `${pages[0].body.items?.length} builds a page`;
  }),
  'stalled-readers': sizedInput(async (tenant, sized) => {
    const saved = await tenant.save(job('', shell(`yes ${'x'.repeat(99)} | head -n 210000`)));
    const { id, status } = await tenant.follow(await tenant.submit(saved));
    const sockets = numbers(sized(200)).map(() => {
      const socket = connect(new URL(tenant.url).port, '127.0.0.1').on('error', () => undefined);
      socket.write(`GET /api/v1/builds/${id}/log HTTP/1.1\r\nHost: a\r\nAuthorization: Bearer ${tenant.token}\r\n\r\n`);
      return socket.pause();
    });
    await delay(2 * HOLD_MS);
    for (const socket of sockets) socket.destroy();
    return `${sockets.length} readers of a build that ${status}`;
  }),
  'distinct-requirements': sizedInput(async (tenant, sized) => {
    const saved = await tenant.save(job());
    const answers = await times(sized(10_100), (index) => tenant.submit(saved, { requires: { labels: `l${index}` } }));
    await delay(HOLD_MS);
    return `${answers.filter(({ status }) => status === 202).length} builds wait`;
  }),
  'queue-of-many-items': sizedInput((tenant, sized) =>
    withQueue(
      tenant,
      numbers(sized(1_000_000)).map((id) => ({ id, why: 'Waiting…' })),
    ),
  ),
  'queue-of-long-items': sizedInput((tenant, sized) =>
    withQueue(
      tenant,
      numbers(sized(310)).map((id) => ({ id, why: 'x'.repeat(0.1 * MB) })),
    ),
  ),
  'silent-name-server': sizedInput(async (tenant, sized) => {
    const saved = await tenant.save(job());
    const answers = await Promise.all(
      numbers(sized(200)).map(() => tenant.submit(saved, { callbackUrl: `http://${randomUUID()}.silent.test/` })),
    );
    await delay(HOLD_MS);
    return `${answers.filter(({ status }) => status === 202).length} builds accepted`;
  }),
  'full-disk': {
    ofMachine: true,
    async play(tenant) {
      // No file of the database may grow past this, which the server meets as it does a full disk.
      execFileSync('prlimit', [`--pid=${tenant.databasePid}`, `--fsize=${64 * MB}:`]);
      for (let saves = 0; saves < 200; saves++) {
        const saved = await tenant.save(job(`<description>${'x'.repeat(900 * KB)}</description>`));
        if (saved.status !== 200) return inWords(saved);
      }
      return 'it never filled';
    },
  },
  'deep-secret': { play: (tenant) => tryJob(tenant, job(`${'<a>'.repeat(5000)}********${'</a>'.repeat(5000)}`)) },
  'long-tool-names': {
    async play(tenant) {
      const tools = Object.fromEntries(numbers(100).map((index) => [`${'工'.repeat(250)}${index}`, '1']));
      return inWords(await tenant.submit(await tenant.save(job()), { requires: { tools } }));
    },
  },
  'long-downstream-name': {
    play: (tenant) =>
      tryJob(
        tenant,
        job(
          `<publishers><hudson.tasks.BuildTrigger><childProjects>${'a'.repeat(70 * KB)}</childProjects></hudson.tasks.BuildTrigger></publishers>`,
        ),
      ),
  },
  'repetitive-password': sizedInput(async (tenant, sized) => {
    const saved = await tenant.save(
      job(parameters('Password', 'P'), shell(`yes ${'a'.repeat(9999)} | head -n ${sized(50)}`)),
    );
    return ending(await tenant.follow(await tenant.submit(saved, { parameters: { P: 'a'.repeat(5000) } })));
  }),
  'large-versions': sizedInput(async (tenant, sized) => {
    const configXml = job(
      parameters('Text', 'A').replace('</name>', `</name><description>${'a'.repeat(1000 * KB)}</description>`),
    );
    const answers = await times(sized(200), async () => tenant.submit(await tenant.save(configXml, NOWHERE)));
    await tenant.cancelAll();
    return `${answers.filter(({ status }) => status === 202).length} builds waited`;
  }),
  'many-values': sizedInput(async (tenant, sized) =>
    inWords(await tenant.send('POST', '/builds/cancel', { status: numbers(sized(190_000)).fill(0) })),
  ),
  'huge-request': sizedInput(async (tenant, sized) =>
    inWords(await tenant.send('POST', '/builds', ' '.repeat(sized(100 * MB)))),
  ),
};
