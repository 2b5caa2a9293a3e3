import { JobStatsService } from '../../src/builds/job-stats/job-stats.service';
import { Cli } from '../cli/jsched';
import { Database } from '../../src/platform/database/database';
import { has } from '../doctor/helpers';
import { jenkinsUser } from '../import/setup';
import {
  answerGate,
  buildsOf,
  expectChainToEndWithOneSlot,
  expectWaitingBuildsToGiveUpSlots,
  firstOf,
} from '../stories/waiting-builds';
import { accessTo, bodyOf } from '../support/api';
import { startInterceptingProxy } from '../support/intercepting-proxy';
import { freestyle, parameters, pipeline } from '../support/job-xml';
import { startScheduler } from '../support/scheduler';
import { until } from '../support/until';

const sql = (api, statement: string) => api.app.get(Database).rows(statement);
const on = (label: string) => ({ requires: { labels: label } });

describe('the build step', () => {
  it("can't deadlock a fleet of one slot, and gives the slot up outside node", async () => {
    const api = await startScheduler();
    await api.addController('one', { executors: 1 });
    await expectChainToEndWithOneSlot(api);
    await expectWaitingBuildsToGiveUpSlots(api);
  });

  it('finds its child again after a change of leader and a rerun, and aborts it with its parent', async () => {
    const first = await startScheduler();
    const parents = await first.addController('parents', { capabilities: { labels: ['parent'] } });
    const children = await first.addController('children', { capabilities: { labels: ['child'] } });
    await first.saveJob('deploy', pipeline("input 'Go on?'", parameters('TO')), { ...on('child'), onLoss: 'never' });
    await first.saveJob(
      'release',
      pipeline("build job: 'deploy', parameters: [string(name: 'TO', value: 'prod')]"),
      on('parent'),
    );
    const parent = await first.submit('release', { priority: 8 });
    const child = await first.running(await firstOf(first, 'deploy'));

    expect(child.priority).toBe(8);

    await first.stop();
    const api = await startScheduler(first.environment);
    await parents.crash();
    await parents.boot();
    await api.reaches(parent, {
      waiting: { reason: 'awaiting_child' },
      attempts: [{ status: 'lost' }, { status: 'running' }],
    });
    await answerGate(api, child);
    expect(await api.ended(parent)).toMatchObject({ status: 'succeeded' });
    expect(await api.log(parent)).toContain('has already started deploy #1');
    expect(children.triggers).toHaveLength(1);

    const second = await api.submit('release');
    await api.reaches(second, { waiting: { message: has('deploy #2') } });
    await api.cancel(second);
    expect(await api.ended((await buildsOf(api, 'deploy'))[1])).toMatchObject({ status: 'aborted' });
  });

  it('says why a step gets no answer, and goes on when it does', async () => {
    const api = await startScheduler();
    const jenkins = await api.addController('one');
    let refused: string;
    const url = await startInterceptingProxy(jenkins.url, async (_, path) => {
      if (path === refused) throw new Error('refused');
    });
    bodyOf(await api.put('/controllers/one', { ...accessTo(jenkins), url }));
    await api.saveJob('child', pipeline("input 'Go on?'"));
    await api.saveJob('parent', pipeline("build 'child'"));
    const parent = await api.submit('parent');
    await api.reaches(parent, { waiting: { message: has('which is running') } });

    bodyOf(await api.put('/fleet', { loadHook: false }));
    await api.reaches(parent, { waiting: { reason: 'missing_feature', message: has('--load-hook yes') } });
    refused = '/jsched-questions/';
    bodyOf(await api.put('/fleet', { loadHook: true }));
    await api.reaches(parent, { waiting: { reason: 'step_unanswered', message: has('gets no answer on one') } });
    refused = '/jsched-reply/';
    await answerGate(api, await firstOf(api, 'child'));
    await api.reaches(parent, { waiting: { reason: 'step_unanswered', message: has('the reply to its step build') } });
    refused = undefined;
    expect(await api.ended(parent)).toMatchObject({ status: 'succeeded' });
  });

  it('makes no second child after a restore, and leaves one that was only to start', async () => {
    const first = await startScheduler();
    await first.addController('one', { executors: 4 });
    await first.saveJob('child', pipeline("input 'Go on?'"));
    await first.saveJob('starter', pipeline("build job: 'child', waitForStart: true"));
    await first.saveJob('parent', pipeline("build 'child'"));
    const starter = await first.run('starter');
    const parent = await first.submit('parent');
    await until(async () => (await first.log(parent)).includes('Starting building: child #2'));
    // As if the backup were older than the second child, and the first step's end had gone unheard.
    await sql(first, `DELETE FROM child_builds WHERE parentId = ${parent.id}`);
    await sql(first, `UPDATE child_builds SET stopsChild = TRUE WHERE parentId = ${starter.id}`);
    await first.stop();
    const api = await startScheduler(first.environment);
    expect(await api.ended(parent)).toMatchObject({ status: 'failed' });
    expect(await api.log(parent)).toContain('does not know the build of child');
    await until(async () => (await sql(api, 'SELECT id FROM child_builds WHERE stopsChild')).length === 0);
    const children = await buildsOf(api, 'child');
    expect(children).toHaveLength(2);
    await answerGate(api, children[0]);
    expect(await api.ended(children[0])).toMatchObject({ status: 'succeeded' });
  });

  it("reaches only its own tenant's jobs", async () => {
    const api = await startScheduler();
    await api.addController('one');
    const other = await api.as('other', 'admin');
    await api.saveJob('secret', freestyle('true'));
    await other.saveJob('curious', pipeline("build '/secret'"));
    const build = await other.run('curious');
    expect([build.status, await other.log(build)]).toEqual(['failed', has('No item named /secret found')]);
    expect(await buildsOf(api, 'secret')).toEqual([]);
  });
});

it('without the hook, a job that may need it waits, and one that needs only history stays on one controller', async () => {
  const api = await startScheduler();
  bodyOf(await api.put('/fleet', { loadHook: false }));
  const add = (name: string) => api.addController(name, { capabilities: { labels: [name] } });
  const controllers = { a: await add('a'), b: await add('b') };
  await api.saveJob('locking', pipeline("if (false) lock('db') {}"));
  const waiting = await api.waitsFor(await api.submit('locking'), 'missing_feature');
  expect(waiting.waiting.message).toMatch(/as it calls lock\. Run "jsched fleet save --load-hook yes".*uses\.ignore/);
  await api.saveJob('stating', pipeline("if (false) lock('db') {}"), { uses: { ignore: ['hook'] } });
  expect(await api.run('stating')).toMatchObject({ status: 'succeeded' });

  await api.saveJob('looking', pipeline('if (false) echo currentBuild.previousBuild'), { affinity: 'off' });
  const home = (await api.run('looking')).attempts[0].controller;
  await api.app.get(JobStatsService).forgetWorkspaces((await api.read('/jobs/looking')).id);
  const elsewhere = await api.submit('looking', on(`!${home}`));
  await api.reaches(elsewhere, { waiting: { reason: 'history_elsewhere', message: has("this one can't go to") } });
  await api.post(`/controllers/${home}/drain`, {}).expect(({ status }) => expect(status).toBeLessThan(300));
  const next = await api.submit('looking');
  await api.reaches(next, { status: 'queued', waiting: { message: has(`so it runs on ${home}`) } });

  bodyOf(await api.put(`/controllers/${home}`, { ...accessTo(controllers[home]), loadHook: false }));
  bodyOf(await api.put('/fleet', { loadHook: true }));
  for (const build of [waiting, elsewhere, next])
    expect((await api.ended(build)).attempts.at(-1).controller).not.toBe(home);
});

it('without the hook, a job that looks at its earlier builds goes on after a cut-over only where it was adopted', async () => {
  const api = await startScheduler();
  bodyOf(await api.put('/fleet', { loadHook: false }));
  const [source] = [await api.addController('source'), await api.addController('other')];
  const user = jenkinsUser(source);
  const xml = pipeline('if (false) echo currentBuild.previousBuild');
  await user.create({ adopted: xml, moved: xml });
  for (const name of ['adopted', 'moved']) await user.build(name);
  const cli = (await Cli.of(api)).with(user.environment);
  await cli.text('cutover adopted --adopt source');
  await cli.text('cutover moved');
  await api.app.get(JobStatsService).forgetWorkspaces((await api.read('/jobs/adopted')).id);
  expect(await api.run('adopted')).toMatchObject({ attempts: [{ controller: 'source', execution: { number: 2 } }] });
  await api.waitsFor(await api.submit('moved'), 'history_elsewhere');
});
