import { JobStatsService } from '../../src/builds/job-stats/job-stats.service';
import { eachVerdict, groupedVerdicts } from '../../src/cli/commands/queue/verdict-text';
import { Database } from '../../src/platform/database/database';
import { CONCURRENT, freestyle, parameters } from '../support/job-xml';
import { startScheduler } from '../support/scheduler';
import { Cli } from './jsched';

async function setup() {
  const api = await startScheduler();
  await api.addController('docker-1', { executors: 1, capabilities: { labels: ['docker'] } });
  for (const name of ['plain-1', 'plain-2']) await api.addController(name, { executors: 2 });
  await api.saveJob('team/app', freestyle('sleep $FOR', parameters('FOR') + CONCURRENT), {
    requires: { labels: 'docker' },
  });
  const sleep = (seconds: number) => api.submit('team/app', { parameters: { FOR: String(seconds) } });
  return { api, sleep, cli: await Cli.of(api) };
}

const cellsOf = (table: string) => table.split('\n').map((line) => line.split(/ {2,}/));

describe('jsched why', () => {
  it('says why a build waits, what is ahead, and why its start is unknown', async () => {
    const { api, cli, sleep } = await setup();
    await api.running(await sleep(600));
    for (let more = 0; more < 2; more++) await sleep(600);

    const [summary, verdicts] = (await cli.text('why 3')).trimEnd().split('\n\n');
    expect(cellsOf(summary)).toEqual([
      ['Build', '3 (team/app)'],
      ['Status', 'queued'],
      ['Waiting', 'docker-1 has no free slot'],
      ['Ahead', '1 build of its tenant'],
      ['First of them', '2 (team/app)'],
      ['Start', expect.stringMatching(/^unknown: .*yet to finish/)],
    ]);
    expect(cellsOf(verdicts).slice(1)).toEqual([
      ['2', 'plain-1, plain-2', '4', '0', expect.stringMatching(/^lacks .*docker/)],
      ['1', 'docker-1', '0', '0', 'has no free slot'],
    ]);
    expect(await cli.text('why 3 --all')).toMatch(/\nplain-1 +2 +no +lacks .*\nplain-2 /);
    expect(await cli.json('why 2')).toMatchObject({ ahead: { ofTenant: 0 }, estimate: { startsAt: null } });
  });

  it("estimates a start from the job's earlier builds, and says why a build went where it did", async () => {
    const { api, cli, sleep } = await setup();
    const { id: jobId } = await api.read('/jobs/team%2Fapp');
    await api.app.get(Database).transaction((tx) => api.app.get(JobStatsService).addDuration(tx, jobId, 1_200_000));
    // With this one the job takes 10 minutes on average.
    await api.ended(await sleep(0));
    await api.running(await sleep(600));
    await sleep(600);
    await api.post(`/builds/${(await sleep(600)).id}/cancel`).expect(200);

    const [waiting, started, cancelled] = await Promise.all([3, 2, 4].map((id) => cli.text(`why ${id}`)));
    expect(waiting).toMatch(/Ahead +nothing\nStart +in about (9|10)m, at [\d :-]+, likely on docker-1\n/);
    expect(started).toMatch(/Status +running\nController +docker-1\n[^]*Workspace +warm\n$/);
    expect(started).toContain((await api.read('/builds/2')).attempts[0].placement);
    expect(cancelled).toMatch(/Status +aborted\nController +none/);
  });

  it('says where a job could run', async () => {
    const { api, cli } = await setup();
    await api.saveJob('7', freestyle('true'));
    expect(await cli.text('why team/app')).toMatch(
      /could start on 1 of 3 controllers[^]*\n1 +docker-1 +1 +0 +has room/,
    );
    await api.post('/queue/pause', { reason: 'a move' }).expect(204);
    await Promise.all([
      expect(cli.text('why --job 7')).resolves.toContain('would wait: dispatch is paused for the fleet: a move'),
      cli.expectFailure('why 7', 3, 'no build 7'),
      cli.expectFailure('why nothing', 3, 'no job "nothing"'),
    ]);
  });

  it('fits the verdicts of 200 controllers in a few lines, though their words differ', () => {
    const some = (count: number, prefix: string, reason?: string, words?: (index: number) => string) =>
      Array.from({ length: count }, (_, index) => ({
        controller: `${prefix}-${index}`,
        objection: reason ? { reason, message: `${prefix}-${index} ${words(index)}` } : null,
        freeSlots: reason ? 0 : 2,
        warm: index === 4,
      }));
    const verdicts = [
      ...some(45, 'down', 'controller_down', (index) => `is down (${index < 10 ? 'no answer' : `port ${index}`})`),
      ...some(150, 'full', 'no_free_slot', () => 'has no free slot'),
      ...some(5, 'idle'),
    ];
    expect(cellsOf(groupedVerdicts(verdicts)).slice(1)).toEqual([
      ['5', 'idle-4, idle-0, idle-1 and 2 more', '10', '1', 'has room for it'],
      ['150', 'full-4, full-0, full-1 and 147 more', '0', '1', 'has no free slot'],
      ['10', 'down-4, down-0, down-1 and 7 more', '0', '1', 'is down (no answer)'],
      ['1', 'down-10', '0', '0', 'is down (port 10)'],
      ['1', 'down-11', '0', '0', 'is down (port 11)'],
      ['33', 'down-12, down-13, down-14 and 30 more', '0', '0', 'controller down, in other ways; --all shows each'],
    ]);
    expect(cellsOf(eachVerdict(verdicts))).toHaveLength(201);
  });
});
