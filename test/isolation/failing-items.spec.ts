import { Database } from '../../src/platform/database/database';
import { CapabilityGroups } from '../../src/scheduler/groups/capability-groups';
import { freeSlotsFilter } from '../../src/scheduler/rules/filters/free-slots.filter';
import { startInbox } from '../alerts/inboxes';
import { findingsOf, has } from '../doctor/helpers';
import { scrape, untilScraped } from '../metrics/scrape';
import { bodyOf } from '../support/api';
import { onCleanup } from '../support/cleanup';
import { AT_ONCE, FOR_LONG, freestyle, sleeper } from '../support/job-xml';
import { startReceiver } from '../support/receiver';
import { startScheduler } from '../support/scheduler';
import { until } from '../support/until';
import { advanceClockTo, buildsOf, setClock, starts, timed, triggersOf } from '../triggers/helpers';

const QUICK = { JSCHED_GIVE_UP_AFTER_MS: '100' };
const PATIENT = { JSCHED_GIVE_UP_AFTER_MS: '3600000' };
const BAD_VALUE = "SQLSTATE '22001' SET MESSAGE_TEXT = 'a bad value'";
const NO_GRANT = "SQLSTATE '42000' SET MESSAGE_TEXT = 'command denied', MYSQL_ERRNO = 1142";

/** An instance with the jobs "broken" and "sound", and ways to make the database refuse what concerns the first. */
async function stage(settings, policy = {}) {
  const api = await startScheduler(settings);
  onCleanup(async () => {
    await api.stop();
    api.logs.length = 0;
  });
  const database = api.app.get(Database);
  for (const job of ['broken', 'sound']) await api.saveJob(job, sleeper(), policy);
  const idOf = async (job) => (await database.rows('SELECT id FROM jobs WHERE name = ?', [job]))[0].id;
  const refuse = (change, condition, signal = BAD_VALUE) =>
    database.execute(
      `CREATE TRIGGER refusal BEFORE ${change} FOR EACH ROW BEGIN IF ${condition} THEN SIGNAL ${signal}; END IF; END`,
    );
  const mend = () => database.execute('DROP TRIGGER refusal');
  return { api, refuse, mend, idOf, broken: `NEW.jobId = ${await idOf('broken')}` };
}

/** Has a method throw for the arguments that `fails` picks. */
function breakMethod(object, name, fails) {
  const original = object[name];
  const spy = jest.spyOn(object, name).mockImplementation(function (this, ...given) {
    if (fails(...given)) throw new Error('a bad value');
    return original.apply(this, given);
  });
  onCleanup(() => spy.mockRestore());
}

describe('a build that keeps failing inside the scheduler ends as error, and the others run', () => {
  it.each([
    ['place it', 'INSERT ON attempts', 'TRUE', []],
    ['start it', 'UPDATE ON attempts', 'NEW.sentAt IS NOT NULL', ['withdrawn']],
    ['follow it', 'UPDATE ON attempts', "NEW.status = 'running'", ['lost']],
  ])('when it cannot %s', async (step, change, condition, attempts) => {
    const { api, refuse, broken } = await stage(QUICK);
    const receiver = await startReceiver();
    await refuse(change, `${broken} AND ${condition}`);
    const build = await api.submit('broken', { ...FOR_LONG, callbackUrl: receiver.url });
    const others = [await api.submit('sound', AT_ONCE), await api.submit('sound', AT_ONCE)];
    const jenkins = await api.addController('one', { executors: 2 });

    expect(await api.ended(build)).toMatchObject({
      status: 'error',
      reason: `the scheduler could not ${step}: a bad value`,
      attempts: attempts.map((status) => ({ status })),
    });
    for (const other of others) expect(await api.ended(other)).toMatchObject({ status: 'succeeded' });
    await until(() => receiver.typesOf(build.id).includes('build.error'));
    await until(() => jenkins.executions.every(({ result }) => result));
    for (const other of [await api.submit('sound', FOR_LONG), await api.submit('sound', FOR_LONG)])
      await api.running(other);
  });

  it.each([
    ['its requirements', CapabilityGroups.prototype, 'intersect', (needs) => needs.length > 0],
    ['a filter', freeSlotsFilter, 'objection', (_, { job }) => job.name === 'broken'],
  ])('when judging %s throws', async (_, object, method, fails) => {
    const { api } = await stage(QUICK);
    await api.addController('one', { capabilities: { labels: ['linux'] } });
    breakMethod(object, method, fails);
    const { id } = bodyOf(await api.post('/builds', { job: 'broken', requires: { labels: 'linux' } }), 202);
    expect(await api.run('sound', AT_ONCE)).toMatchObject({ status: 'succeeded' });
    expect(await api.ended({ id })).toMatchObject({ status: 'error', reason: has('could not place it: a bad value') });
  });

  it('when it cannot expire, even if no webhook of it can be stored', async () => {
    const { api, refuse } = await stage(QUICK, { waitTimeout: 1 });
    const { url: callbackUrl } = await startReceiver();
    await refuse('INSERT ON deliveries', 'NEW.buildId = 1');
    const builds = [await api.submit('broken', { callbackUrl }), await api.submit('sound', { callbackUrl })];
    expect(await api.ended(builds[1])).toMatchObject({ status: 'expired' });
    expect(await api.ended(builds[0])).toMatchObject({
      status: 'error',
      reason: 'the scheduler could not take it out of the queue: a bad value. No webhook tells of it: a bad value',
    });
  });
});

it('gives a build its true result if only the last steps keep failing', async () => {
  const { api, refuse, broken } = await stage(QUICK);
  await api.addController('one');
  await refuse('INSERT ON job_durations', broken);
  expect(await api.run('broken', { parameters: { T: 1 } })).toMatchObject({
    status: 'succeeded',
    reason: 'the scheduler could not follow it: a bad value',
  });
});

describe('a cancel works', () => {
  it('in bulk, though one of the builds fails it', async () => {
    const { api, refuse } = await stage(PATIENT);
    const { url: callbackUrl } = await startReceiver();
    await refuse('INSERT ON deliveries', 'NEW.buildId = 1');
    for (const job of ['broken', 'sound']) await api.submit(job, { callbackUrl });
    expect(bodyOf(await api.post('/builds/cancel', { all: true }))).toEqual({ cancelled: 2, remaining: 0 });
  });

  it('for a waiting build whose transitions fail', async () => {
    const { api, refuse } = await stage(PATIENT);
    await refuse('INSERT ON deliveries', 'TRUE');
    const build = await api.submit('broken', { callbackUrl: (await startReceiver()).url });
    expect(await api.cancel(build)).toMatchObject({ status: 'aborted', reason: has('No webhook tells of it') });
  });

  it('for a build that cannot be followed, and stops its execution', async () => {
    const { api, refuse, broken } = await stage({ JSCHED_GIVE_UP_AFTER_MS: '30000' });
    const jenkins = await api.addController('one');
    await refuse('UPDATE ON attempts', `${broken} AND NEW.status = 'running'`);
    const build = await api.submit('broken', FOR_LONG);
    await until(() => api.logs.some(({ msg }) => msg === `following attempts failed for build ${build.id}`));
    expect(await api.cancel(build)).toMatchObject({ status: 'aborted', reason: has('cancelled by') });
    await until(() => jenkins.executions[0].result === 'ABORTED');
  });
});

it('ends no build for a fault of the database, and tells of it in an alert, the metrics and the doctor', async () => {
  const inbox = await startInbox();
  const { api, refuse, mend } = await stage({ JSCHED_GIVE_UP_AFTER_MS: '2000', ...inbox.settings });
  await api.addController('one');
  await refuse('INSERT ON attempts', 'TRUE', NO_GRANT);
  const build = await api.submit('sound', AT_ONCE);

  expect(await inbox.gets('alert', 'loop.failing')).toMatchObject({
    title: 'The scheduler has trouble dispatching',
    detail: has(`It keeps failing for build ${build.id}: command denied`),
  });
  await untilScraped(api, { 'loop_failing{loop="dispatching"}': 1, 'loop_failing{loop="firing timers"}': 0 });
  expect(await findingsOf('loops', api.environment)).toMatchObject([{ level: 'problem', message: has('denied') }]);
  await until(async () => (await scrape(api))['loop_failures_total{loop="dispatching"}'] > 8);

  await mend();
  expect(await api.ended(build)).toMatchObject({ status: 'succeeded' });
  await inbox.gets('all-clear', 'loop.failing');
  expect(await findingsOf('loops', api.environment)).toMatchObject([{ level: 'ok' }]);
});

describe('a broken job holds back that job alone', () => {
  it('among timers, and its page tells of the tick', async () => {
    const { api, refuse, idOf } = await stage(QUICK);
    setClock(api, '2030-01-01T09:59:30Z');
    for (const job of ['first', 'second']) await api.saveJob(job, timed('0 10 * * *'));
    await refuse('INSERT ON builds', `NEW.jobId = ${await idOf('first')}`);
    await advanceClockTo(api, '2030-01-01T10:00:00Z');
    expect([await buildsOf(api, 'first'), await buildsOf(api, 'second')]).toEqual([[], [expect.anything()]]);
    expect(JSON.stringify(await triggersOf(api, 'first'))).toContain('No build was made for the tick at 2030-01-01T10');
  });

  it('among downstream jobs, and gets its build once it is mended', async () => {
    const { api, refuse, mend, broken } = await stage(QUICK);
    await api.addController('one');
    await api.saveJob('upstream', freestyle('true', starts('broken, sound')));
    await refuse('INSERT ON builds', broken);
    await api.run('upstream');
    await until(async () => (await buildsOf(api, 'sound')).length === 1);
    expect(await buildsOf(api, 'broken')).toEqual([]);
    await mend();
    await until(async () => (await buildsOf(api, 'broken')).length === 1);
  });

  it('when Jenkins refuses each of its versions, or several such jobs', async () => {
    const api = await startScheduler();
    const jenkins = await api.addController('one');
    jenkins.faults = { trigger: 'refuse' };
    for (const [version, job] of ['a', 'a', 'a', 'b', 'c'].entries()) {
      await api.saveJob(job, freestyle(`echo ${version}`));
      await api.cancel(await api.reaches(await api.submit(job), { status: 'queued', reason: has('HTTP 500') }));
      expect(await api.read('/controllers/one')).toMatchObject({ keptOut: null });
    }
  });
});
