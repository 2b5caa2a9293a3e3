import { JobStatsService } from '../../src/builds/job-stats/job-stats.service';
import { EventCenter } from '../../src/events/event-center';
import { Database } from '../../src/platform/database/database';
import { AT_ONCE, FOR_LONG, sleeper } from '../support/job-xml';
import { startScheduler } from '../support/scheduler';

describe('why', () => {
  it("gives each controller's verdict, what is ahead, and a start that follows from the job's builds", async () => {
    const leader = await startScheduler({ JSCHED_QUEUE_THRESHOLD: '1' });
    const api = await startScheduler(leader.environment);
    await api.addController('busy', { executors: 1, capabilities: { labels: ['docker'] } });
    await api.addController('plain');
    await api.addController('resting', { capabilities: { labels: ['docker'] } });
    await api.post('/controllers/resting/drain').expect(200);
    await api.saveJob('job', sleeper(), { requires: { labels: 'docker' } });
    const first = await api.running(await api.submit('job', FOR_LONG));
    const queued = [await api.submit('job', AT_ONCE), await api.submit('job', AT_ONCE)];
    const urgent = await api.submit('job', { ...AT_ONCE, priority: 9 });
    const controllers = [
      { controller: 'busy', freeSlots: 0, objection: { reason: 'no_free_slot', message: 'busy has no free slot' } },
      { controller: 'plain', freeSlots: 2, objection: { reason: 'no_match', message: 'plain lacks the label docker' } },
      { controller: 'resting', objection: { reason: 'drained' } },
    ];
    expect(await api.why(queued[1])).toMatchObject({
      status: 'queued',
      waiting: { reason: 'no_free_slot' },
      controllers,
      ahead: { ofTenant: 2, ofOthers: 0, next: [{ id: urgent.id }, { id: queued[0].id }] },
      estimate: { startsAt: null, inSeconds: null, unknown: expect.stringContaining('yet to finish one') },
      placed: null,
    });
    expect(await api.read('/jobs/job/controllers')).toMatchObject({ waiting: { reason: 'no_free_slot' }, controllers });

    await api.app.get(Database).execute("INSERT INTO job_durations SELECT id, '599800' FROM jobs");
    api.app.get(EventCenter).emit('relay.resumed', {});
    const { estimate } = await api.why(queued[1]);
    expect(estimate).toMatchObject({ controller: 'busy', unknown: null });
    expect(Date.parse(estimate.startsAt) - Date.parse(first.attempts[0].createdAt)).toBe(3 * 600_000);

    await api.saveJob('job', sleeper(), { requires: { labels: 'docker' }, waitTimeout: '10m' });
    expect((await api.why(await api.submit('job', AT_ONCE))).estimate.unknown).toContain('expire first');

    await api.post('/controllers/resting/resume').expect(200);
    await api.ended(queued[1]);
    expect(await api.why(urgent)).toMatchObject({
      controllers: [],
      estimate: null,
      placed: { controller: 'resting', why: 'resting was the only controller that could take it', warm: false },
    });
    await api.run('job', AT_ONCE);
    const verdicts = (await api.read('/jobs/job/controllers')).controllers;
    expect(verdicts[2]).toEqual({ controller: 'resting', objection: null, freeSlots: 2, warm: true });
  });

  it("learns a job's duration from builds that ran to their end", async () => {
    const api = await startScheduler();
    await api.addController('one', { executors: 1 });
    await api.saveJob('job', sleeper());
    const meanOfJob = async () => (await api.app.get(JobStatsService).getUncached(1)).meanMs;
    await api.cancel(await api.running(await api.submit('job', FOR_LONG)));
    expect(await meanOfJob()).toBeNull();
    const builds = [await api.run('job', { parameters: { T: 0.4 } }), await api.run('job', AT_ONCE)];
    const [slow, quick] = builds.map(({ attempts: [it] }) => Date.parse(it.finishedAt) - Date.parse(it.createdAt));
    expect(await meanOfJob()).toBeGreaterThanOrEqual(200);
    expect(await meanOfJob()).toBeLessThanOrEqual((slow + quick) / 2);
  });
});
