import { once } from 'node:events';
import { request } from 'node:http';
import { json } from 'node:stream/consumers';
import { jobXmlThreads } from '../../src/jenkins/job-xml/job-xml-threads';
import { InvalidInput } from '../../src/platform/text/invalid-input';
import { ThreadBacklogFull } from '../../src/platform/threads/threaded-module';
import { KB, MB } from '../../src/platform/util/sizes';
import { has } from '../doctor/helpers';
import { bodyOf } from '../support/api';
import { freestyle, git, shell } from '../support/job-xml';
import { startScheduler } from '../support/scheduler';
import { ids } from '../support/scheduling-scenario';
import {
  buildsOf,
  commitId,
  fromGitHub,
  polling,
  pushOf,
  SECRET,
  starts,
  timed,
  trigger,
  triggersOf,
} from '../triggers/helpers';

const LONG = 'a'.repeat(70 * KB);
const URL = 'https://git.example.com/shop/app.git';
const SLOW = '(\\w+[-/]?)+';
const SLOW_FOR = 'dependabot/npm_and_yarn/typescript_eslint_parser-8.1.0';
const withExtra = (extra: string) => freestyle('true', extra);

it('refuses a config.xml that is past a limit, by that limit', async () => {
  const api = await startScheduler();
  for (const [configXml, words] of [
    [withExtra('<assignedNode>&#xD800;</assignedNode>'), '&#xD800; is no character'],
    [withExtra(git(`https://git.example.com/${LONG}`, 'main')), 'a git URL over the limit of 2,048 characters'],
    [withExtra(`<${LONG}/>`), 'name over the limit of 1,000 characters'],
    [withExtra('<a/>'.repeat(250_000)), 'the limit of 50,000 elements'],
    [withExtra('<a xmlns:n="u">'.repeat(38_000) + '</a>'.repeat(38_000)), 'deeper than the limit of 200'],
    [withExtra(`${'<a>'.repeat(5000)}********${'</a>'.repeat(5000)}`), 'deeper than the limit of 200'],
    [withExtra(`<assignedNode>${'a||'.repeat(290_000)}a</assignedNode>`), 'the limit of 2,000 characters'],
    [timed('0 0 31 2 *\n'.repeat(5000)), 'timers over the limit of 500 lines'],
    [withExtra(starts(LONG)), 'a downstream job over the limit of 1,000 characters'],
  ])
    expect((await api.put('/jobs/app', { configXml })).body).toMatchObject({ status: 400, detail: has(words) });
});

it('takes a job of 16,000 steps, and timers that never tick', async () => {
  const api = await startScheduler();
  await api.saveJob('wide', `<project><builders>${shell(':').repeat(16_000)}</builders></project>`);
  await api.saveJob('never', timed('0 0 31 2 *\n'.repeat(500)));
  expect(await triggersOf(api, 'never')).toMatchObject({ on: true, nextTicks: [] });
});

it('refuses requirements that are past their limit', async () => {
  const api = await startScheduler();
  await api.saveJob('app', freestyle('true'));
  const tools = Object.fromEntries(ids(1, 100).map((id) => [`${'工'.repeat(250)}${id}`, '1']));
  expect((await api.post('/builds', { job: 'app', requires: { tools } })).body).toMatchObject({
    status: 400,
    detail: 'requires is over the limit of 16 KB.',
  });
});

it('refuses a request of very many values before it parses them', async () => {
  const api = await startScheduler();
  expect((await api.post('/builds/cancel', { status: ids(1, 300_000).fill(0) })).body).toMatchObject({
    status: 413,
    detail: 'body is over the limit of 20,000 JSON values.',
  });
});

it('answers a request of 100 MB at once, and lets its sender finish', async () => {
  const { url, token } = await startScheduler();
  const headers = { authorization: `Bearer ${token}`, 'content-type': 'application/json', 'content-length': 100 * MB };
  const sending = request(`${url}/api/v1/builds`, { method: 'POST', headers, agent: false });
  sending.write('{');
  const [answer] = await once(sending, 'response');
  await once(sending.end(Buffer.alloc(100 * MB - 1)), 'finish');
  expect(await json(answer)).toMatchObject({ status: 413, detail: 'The request is over the limit of 2 MB.' });
});

describe('a pattern that is too slow', () => {
  async function stage() {
    const api = await startScheduler();
    bodyOf(await api.post('/push-secret', { secret: SECRET }));
    return api;
  }
  const tooSlow = (pattern: string) => `its pattern "${pattern}" is too slow`;

  it('for a branch is reported as that, and the other jobs get their builds', async () => {
    const api = await stage();
    await api.saveJob('slow', polling(URL, `:origin/${SLOW}`));
    await api.saveJob('sound', polling(URL, '**'));
    expect(await fromGitHub(api, pushOf(URL, { ref: `refs/heads/${SLOW_FOR}` }))).toMatchObject({
      builds: [{ job: 'sound' }],
      skipped: [{ job: 'slow', reason: has(tooSlow(`:origin/${SLOW}`)) }],
    });
    expect((await triggersOf(api, 'slow')).problems).toEqual([has(`${SLOW_FOR} was not built, as its pattern`)]);

    await fromGitHub(api, pushOf(URL));
    expect([await buildsOf(api, 'slow'), (await triggersOf(api, 'slow')).problems]).toEqual([[expect.anything()], []]);
  });

  it('costs no build where another specifier of the job matches', async () => {
    const api = await stage();
    await api.addController('one');
    const other = trigger('hudson.plugins.git.BranchSpec', '<name>origin/dependabot/**</name>');
    await api.saveJob('both', polling(URL, `:origin/${SLOW}`).replace('</branches>', `${other}</branches>`));
    const { builds } = await fromGitHub(api, pushOf(URL, { ref: `refs/heads/${SLOW_FOR}` }));
    expect(await api.ended(builds[0])).toMatchObject({ status: 'succeeded' });
  });

  it('for a path is reported too, and the push is built', async () => {
    const api = await stage();
    const filter = trigger(
      'hudson.plugins.git.extensions.impl.PathRestriction',
      `<includedRegions>${SLOW}</includedRegions>`,
    );
    await api.saveJob('slow', polling(URL).replace('</scm>', `<extensions>${filter}</extensions></scm>`));
    const commits = [{ id: commitId(2), modified: [SLOW_FOR] }];
    expect(await fromGitHub(api, pushOf(URL, { commits }))).toMatchObject({ builds: [{ job: 'slow' }] });
    expect((await triggersOf(api, 'slow')).problems).toEqual([has(tooSlow(SLOW))]);
  });
});

it("reads one tenant's file while another's large ones wait, and tells that one to come back", async () => {
  const large = withExtra('<a/>'.repeat(250_000));
  const outcomes = [];
  const reading = ids(1, 20).map(() =>
    jobXmlThreads
      .runOrRefuse('greedy', 'readSavedJob', large, undefined, [], 'app')
      .catch((error) => outcomes.push(error)),
  );
  expect(await jobXmlThreads.run('other', 'settingsOf', freestyle('true'))).toMatchObject({ rootTag: 'project' });
  expect(outcomes.filter((it) => it instanceof InvalidInput).length).toBeLessThan(16);
  await Promise.all(reading);
  expect(outcomes.filter((it) => it instanceof ThreadBacklogFull)).toHaveLength(3);
});
