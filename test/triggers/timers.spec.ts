import { PollSchedule } from '../../src/health/poll-schedule';
import { Database } from '../../src/platform/database/database';
import { Cli } from '../cli/jsched';
import { bodyOf } from '../support/api';
import { byHand, readOn } from '../support/by-hand';
import { git, pipeline } from '../support/job-xml';
import { startReceiver } from '../support/receiver';
import { startScheduler } from '../support/scheduler';
import { until } from '../support/until';
import { advanceClockTo, buildsOf, setClock, switchTriggers, timed, triggersOf } from './helpers';

const at = (time: string) => `2031-03-04T${time}Z`;
const ticksOf = async (api, job: string) => (await buildsOf(api, job)).map(({ cause }) => cause.tick.slice(11, 16));

async function cancelAll(api) {
  bodyOf(await api.post('/builds/cancel', { all: true }));
}

describe('a timer', () => {
  it('keeps its time whichever instance leads, and goes by the zone of its job before that of the fleet', async () => {
    const first = await startScheduler({ JSCHED_TIME_ZONE: 'Asia/Shanghai' });
    const api = await startScheduler({ ...first.environment, JSCHED_TIME_ZONE: 'Europe/Berlin' });
    await first.stop();
    await advanceClockTo(api, at('09:59:00'));
    await api.saveJob('fleet', timed('0 18 * * *'));
    await api.saveJob('own', timed('0 5 * * *'));
    const cli = await Cli.of(api);
    expect(await cli.text('jobs triggers own --time-zone America/New_York')).toMatch(/Time zone:? +America\/New_York/);
    await advanceClockTo(api, at('10:00:00'));
    expect([await ticksOf(api, 'fleet'), await ticksOf(api, 'own')]).toEqual([['10:00'], ['10:00']]);

    await cli.expectFailure('time-zone Mars/Olympus', 2, 'must be a time zone');
    await (await api.as('web', 'admin')).put('/time-zone', { timeZone: 'UTC' }).expect(403);
    await cli.text('time-zone Asia/Tokyo');
    expect(await cli.json('jobs triggers own --time-zone default')).toMatchObject({ on: true, timeZone: 'Asia/Tokyo' });
    await api.stop();
    const zoneAfterStart = async (JSCHED_TIME_ZONE: string) => {
      const alone = await startScheduler({ ...first.environment, JSCHED_TIME_ZONE });
      return (await alone.read('/time-zone').finally(alone.stop)).timeZone;
    };
    for (const unchanged of ['', 'Asia/Shanghai']) expect(await zoneAfterStart(unchanged)).toBe('Asia/Tokyo');
    expect(await zoneAfterStart('Europe/Berlin')).toBe('Europe/Berlin');
  });

  it('fires at its ticks alone, in its zone, and only while its job is on', async () => {
    const [api, receiver] = await Promise.all([startScheduler({ JSCHED_TIME_ZONE: 'Asia/Shanghai' }), startReceiver()]);
    await api.put('/webhooks/all', { url: receiver.url }).expect(200);
    // At 10:00:04 the controllers may still be checking their own timers, so 10:00 has yet to tick.
    await advanceClockTo(api, at('09:59:59'));
    setClock(api, at('09:59:30'));
    const jobs = {
      local: timed('0 18 * * *'),
      'team/构建': timed('TZ=Europe/London\r\n# every two minutes\r\n  */2 10 * * *  \r\n'),
      inline: pipeline(
        "pipeline { agent any\n triggers { cron('1 * * * *') }\n stages { stage('a') { steps { echo 'a' } } } }",
      ),
      waiting: timed('* * * * *'),
      off: timed('0,2 * * * *'),
      disabled: timed('0,2 * * * *'),
      deleted: timed('* * * * *'),
    };
    for (const [name, xml] of Object.entries(jobs))
      await api.saveJob(name, xml, { triggers: name !== 'off', disabled: name === 'disabled' });
    await api.delete('/jobs/deleted').expect(204);
    expect((await triggersOf(api, 'local')).nextTicks.slice(0, 2)).toEqual([
      at('10:00:00.000'),
      '2031-03-05T10:00:00.000Z',
    ]);
    expect(await triggersOf(api, 'off')).toMatchObject({ on: false, timers: ['0,2 * * * *'], nextTicks: [] });

    await advanceClockTo(api, at('10:00:01'));
    const [first] = await buildsOf(api, 'team/构建');
    expect(first.cause).toEqual({ type: 'timer', message: 'timer, for 2031-03-04T10:00Z', tick: at('10:00:00.000') });
    await api.cancel(first);
    await until(() => receiver.messages.length > 0);
    expect(receiver.messages[0].body.data.cause).toEqual(first.cause);
    await switchTriggers(api, 'off', true);
    await api.post('/jobs/disabled/enable').expect(200);
    await advanceClockTo(api, at('10:01:00'));
    await advanceClockTo(api, at('10:02:00'));

    const fired = Object.fromEntries(
      await Promise.all(Object.keys(jobs).map(async (job) => [job, await ticksOf(api, job)])),
    );
    expect(fired).toEqual({
      local: ['10:00'],
      'team/构建': ['10:00', '10:02'],
      inline: ['10:01'],
      // Its first build has yet to start.
      waiting: ['10:00'],
      off: ['10:02'],
      disabled: ['10:02'],
      deleted: [],
    });
  });

  it('fires a tick once across a change of leader, and makes up for the latest of the past hour', async () => {
    const first = await startScheduler();
    setClock(first, at('09:59:30'));
    for (const [name, spec] of Object.entries({ often: '*/10 * * * *', early: '5 10 * * *', late: '40 10 * * *' }))
      await first.saveJob(name, timed(spec));
    await first.saveJob('switched', timed('*/10 * * * *'), { triggers: false });
    await advanceClockTo(first, at('10:00:00'));
    await cancelAll(first);
    const second = await startScheduler(first.environment);
    setClock(second, at('10:00:07'));
    await first.stop();
    // As if the leader had died between making the builds and noting the minute as done.
    await second.app.get(Database).execute('UPDATE timer_progress SET doneUntil = ?', [new Date(at('09:59:00'))]);
    await advanceClockTo(second, at('10:00:03'));
    expect(await ticksOf(second, 'often')).toEqual(['10:00']);

    await second.app
      .get(Database)
      .execute("UPDATE jobs SET triggersSince = ? WHERE name = 'switched'", [new Date(at('11:21:00'))]);
    await advanceClockTo(second, at('11:25:00'));
    const fired = await Promise.all(['often', 'early', 'late', 'switched'].map((job) => ticksOf(second, job)));
    expect(fired).toEqual([['10:00', '11:20'], [], ['10:40'], []]);

    await cancelAll(second);
    await advanceClockTo(second, at('11:20:30'));
    expect(await ticksOf(second, 'often')).toEqual(['10:00', '11:20']);
  });

  it("is refused when it can't be read, and says so when its build is", async () => {
    const api = await startScheduler();
    const refusal = await api.put('/jobs/bad', { configXml: timed('H 25 * * *') }).expect(400);
    expect(refusal.body.detail).toBe(
      'configXml has the timer "H 25 * * *", which Jenkins can\'t read: the hour 25 is not from 0 to 23.',
    );
    await api
      .post('/jobs/bad/plan', { configXml: pipeline("properties([pipelineTriggers([cron('@often')])])") })
      .expect(400);

    const team = await api.as('team', 'admin', { backlogLimit: 1 });
    setClock(api, at('09:59:30'));
    await team.saveJob('full', timed('* * * * *'));
    const waiting = await team.submit('full');
    expect(waiting.cause).toEqual({ type: 'api', message: 'submitted by team/admin' });
    await advanceClockTo(api, at('10:00:00'));
    expect((await triggersOf(team, 'full')).problems).toEqual([expect.stringMatching(/10:00Z.*backlogLimit of 1/)]);
    await team.cancel(waiting);
    await advanceClockTo(api, at('10:01:00'));
    expect((await buildsOf(team, 'full')).map(({ cause }) => cause.type)).toEqual(['api', 'timer']);
    expect((await triggersOf(team, 'full')).problems).toEqual([]);
  });

  it('is learned from a Jenkinsfile, outlives a new version, and goes when the Jenkinsfile drops it', async () => {
    const api = await startScheduler();
    const Jenkinsfile = "properties([pipelineTriggers([cron('0 3 * * *')])])\nif (!params.JSCHED_ATTEMPT) input 'Go?'";
    const jenkinsfiles = { Jenkinsfile, Plain: "echo 'a'" };
    const jenkins = await api.addController('one', { jenkinsfiles, speed: 20 });
    const from = (path: string) =>
      `<flow-definition><definition class="org.jenkinsci.plugins.workflow.cps.CpsScmFlowDefinition">${git('https://git.test/a', '*/main')}<scriptPath>${path}</scriptPath></definition></flow-definition>`;
    await api.saveJob('app', from('Jenkinsfile'));
    expect((await triggersOf(api, 'app')).timers).toEqual([]);
    await api.run('app');
    const isArmed = async () => (await readOn(jenkins, '/job/app/config.xml')).includes('TimerTrigger');
    expect(await isArmed()).toBe(false);

    // A run that the scheduler did not start arms the timer too, and each tick of that would arm it again.
    await byHand(jenkins, '/job/app/buildWithParameters?delay=0sec');
    await until(isArmed);
    const [{ id }] = await api.app.get(Database).rows<{ id: number }>('SELECT id FROM controllers');
    await until(async () => {
      api.app.get(PollSchedule).pollSoon(id);
      return !(await isArmed());
    });
    await byHand(jenkins, '/job/app/2/stop');

    await api.saveJob('app', from('Plain'));
    expect((await triggersOf(api, 'app')).nextTicks[0]).toMatch(/T03:00:00.000Z$/);
    await api.run('app');
    expect(await triggersOf(api, 'app')).toMatchObject({ timers: [], nextTicks: [] });
  });
});
