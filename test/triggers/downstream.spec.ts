import { TriggerSubmitter } from '../../src/intake/triggers/trigger-submitter';
import { Database } from '../../src/platform/database/database';
import { Sql } from '../../src/platform/database/sql';
import { bodyOf } from '../support/api';
import { readOn } from '../support/by-hand';
import { freestyle, git, parameters, pipeline } from '../support/job-xml';
import { startScheduler } from '../support/scheduler';
import { until } from '../support/until';
import { after, buildsOf, starts, switchTriggers, triggers, triggersOf, untilDownstreamStarted } from './helpers';

const job = (extra = '') => freestyle('true', extra);
const following = (...given: Parameters<typeof after>) => job(triggers(after(...given)));
const causesOf = async (api, name: string) => (await buildsOf(api, name)).map(({ cause }) => cause.message);

describe('a downstream job', () => {
  it('gets one build for each upstream result within its threshold', async () => {
    const api = await startScheduler();
    const jenkins = await api.addController('one', { speed: 20, executors: 8 });
    const other = await api.as('other', 'admin');
    await other.saveJob('foreign', following('team/up'));
    await api.saveJob(
      'team/up',
      freestyle('exit $CODE', parameters('CODE') + starts(' 下游 , /Both,off,, ../foreign, later')),
    );
    const jobs = {
      'team/下游': job(),
      both: following('TEAM/UP'),
      'team/always': pipeline(
        "properties([pipelineTriggers([upstream(upstreamProjects: 'up', threshold: 'FAILURE')])])",
      ),
      off: job(),
      last: following('team/下游'),
    };
    for (const [name, xml] of Object.entries(jobs)) await api.saveJob(name, xml, { triggers: name !== 'off' });
    expect((await triggersOf(api, 'team/up')).downstream.map(Object.values)).toEqual([
      ['both', 'SUCCESS', 'on'],
      ['foreign', 'SUCCESS', 'missing'],
      ['off', 'SUCCESS', 'off'],
      ['team/always', 'FAILURE', 'on'],
      ['team/later', 'SUCCESS', 'missing'],
      ['team/下游', 'SUCCESS', 'on'],
    ]);

    const good = await api.run('team/up', { parameters: { CODE: 0 } });
    await api.run('team/up', { parameters: { CODE: 1 } });
    await until(async () => (await buildsOf(api, 'last')).length > 0);
    await untilDownstreamStarted(api);
    await switchTriggers(api, 'team/up', false);
    await api.run('team/up', { parameters: { CODE: 0 } });
    await untilDownstreamStarted(api);
    expect(await Promise.all(Object.keys(jobs).map((name) => causesOf(api, name)))).toEqual([
      ['team/up #1 succeeded'],
      ['team/up #1 succeeded'],
      ['team/up #1 succeeded', 'team/up #2 failed'],
      [],
      ['team/下游 #1 succeeded'],
    ]);
    expect(await buildsOf(other, 'foreign')).toEqual([]);
    expect((await buildsOf(api, 'both'))[0].cause.upstream).toEqual({
      id: good.id,
      job: 'team/up',
      number: 1,
      status: 'succeeded',
    });
    expect(await readOn(jenkins, '/job/team/job/up/config.xml')).not.toContain('BuildTrigger');
    expect(await readOn(jenkins, '/job/team/job/always/config.xml')).toMatch(/upstreamProjects: (''|&apos;&apos;),/);
  });

  it('still gets its build when the leader stops, or the backlog is full', async () => {
    const first = await startScheduler();
    await first.addController('one', { speed: 20 });
    const team = await first.as('team', 'admin', { backlogLimit: 2 });
    await team.saveJob('up', job(starts('a, b, c')));
    for (const name of ['a', 'b', 'c']) await team.saveJob(name, job(), { requires: { labels: 'nowhere' } });
    const outage = Object.assign(new Error('the connection is lost'), { fatal: true });
    const submit = jest.spyOn(first.app.get(TriggerSubmitter), 'submit').mockRejectedValue(outage);
    await team.run('up');
    await until(() => submit.mock.calls.length > 0);
    await first.stop();

    const second = await startScheduler(first.environment);
    const waiting = async () => bodyOf(await second.get('/builds?status=queued').set('x-tenant', 'team')).items;
    await until(async () => (await waiting()).length === 2);
    await second.put('/tenants/team', { backlogLimit: 10 }).expect(200);
    await until(async () => {
      await second.app.get(Database).execute('UPDATE downstream_due SET tryAt = NULL');
      return (await waiting()).length === 3;
    });
    await untilDownstreamStarted(second);
    expect((await waiting()).map((build) => build.job)).toEqual(['c', 'b', 'a']);
  });
});

describe('a cycle', () => {
  it('is refused by name, whichever change would close it', async () => {
    const api = await startScheduler();
    const refusal = async (request) => {
      const { body } = await request.expect(409);
      return [body.code, /other: (.*)\. Take/.exec(body.detail)?.[1]];
    };
    const cycle = (names: string) => ['trigger_cycle', names];
    await api.saveJob('a', job(starts('b')), { triggers: false });
    await api.saveJob('b', job());
    const closing = { configXml: job(triggers(after('b')) + starts('A')) };
    expect(await refusal(api.post('/jobs/c/plan', closing))).toEqual(cycle('c → a → b → c'));
    expect(await refusal(api.put('/jobs/c', closing))).toEqual(cycle('c → a → b → c'));
    await api.get('/jobs/c').expect(404);
    expect(await refusal(api.put('/jobs/self', { configXml: following('self') }))).toEqual(cycle('self → self'));

    await api.saveJob('b', job(starts('c')));
    await api.saveJob('d', job(starts('a')));
    expect(await refusal(api.post('/jobs/d/rename', { name: 'c' }))).toEqual(cycle('c → a → b → c'));
    await api.post('/jobs/a/rename', { name: 'z' }).expect(200);
    expect((await triggersOf(api, 'd')).downstream).toMatchObject([{ job: 'a', state: 'missing' }]);

    // Without its neighbour in the folder, the name "top" would mean the job at the top.
    await api.saveJob('f/top', job());
    await api.saveJob('f/x', job(starts('top')));
    await api.saveJob('top', job(starts('f/x')));
    expect(await refusal(api.delete('/jobs/f%2Ftop'))).toEqual(cycle('top → f/x → top'));
  });

  it('is left out where a Jenkinsfile declares it', async () => {
    const api = await startScheduler();
    const Jenkinsfile = "properties([pipelineTriggers([cron('0 3 * * *'), upstream('down')])])";
    await api.addController('one', { jenkinsfiles: { Jenkinsfile }, speed: 20 });
    const definition = `<definition class="org.jenkinsci.plugins.workflow.cps.CpsScmFlowDefinition">${git('https://git.test/a', '*/main')}</definition>`;
    await api.saveJob('up', `<flow-definition>${definition}</flow-definition>`);
    await api.saveJob('down', following('up'));
    await api.run('up');
    await api.ended(await until(async () => (await buildsOf(api, 'down'))[0]));
    await untilDownstreamStarted(api);
    expect(await buildsOf(api, 'up')).toHaveLength(1);
    expect(await triggersOf(api, 'up')).toMatchObject({
      timers: ['0 3 * * *'],
      upstream: [],
      problems: [expect.stringContaining('up → down → up')],
    });
  });

  it('is looked for in as few statements at the end of a long chain as of a short one', async () => {
    const api = await startScheduler();
    const rows = jest.spyOn(Sql.prototype, 'rows');
    const counts = [];
    for (let index = 0; index < 12; index++) {
      rows.mockClear();
      await api.saveJob(`job-${index}`, job(starts(`job-${index + 1}`)));
      counts.push(rows.mock.calls.filter(([statement]) => statement.includes('job_links')).length);
    }
    rows.mockRestore();
    expect(counts[1]).toBeGreaterThan(0);
    expect(counts.at(-1)).toBe(counts[1]);
  });
});
