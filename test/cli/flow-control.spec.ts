import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { bodyOf } from '../support/api';
import { onCleanup } from '../support/cleanup';
import { freestyle, parameters } from '../support/job-xml';
import { startScheduler } from '../support/scheduler';
import { until } from '../support/until';
import { Cli } from './jsched';

async function setup() {
  const api = await startScheduler();
  await api.saveJob('team/app', freestyle('sleep 600'));
  const statuses = async () => (await api.read('/builds')).items.map(({ status }) => status).reverse();
  return { api, statuses, cli: await Cli.of(api) };
}

/** Stands in for a scheduler that gives these answers in turn, and then the last one for ever. */
async function answering(...answers: object[]) {
  const server = createServer((_, response) => {
    const answer = answers.length > 1 ? answers.shift() : answers[0];
    response.writeHead(200, { 'content-type': 'application/json' }).end(JSON.stringify(answer));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onCleanup(() => server.close());
  return Cli.of({ url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, token: 'any' });
}

describe('pauses', () => {
  it('hold a build back until the last of them is lifted', async () => {
    const { api, cli } = await setup();
    await api.addController('one');
    await cli.text('queue pause --reason', 'a move');
    await cli.text('tenants pause default');
    await cli.text('jobs pause team/app --reason 冻结');
    const build = await api.submit('team/app');
    expect(build.waiting.message).toBe('dispatch is paused for the fleet: a move');
    expect(await cli.text('queue pauses')).toMatch(
      /\n\(all\) +\(all\) .* a move\ndefault +\(all\) .* -\ndefault +team\/app .*JSCHED_ADMIN_TOKEN +冻结\n$/,
    );

    expect(await cli.run('queue resume')).toMatchObject({ stderr: 'Still paused: tenant default, job team/app.\n' });
    await cli.text('tenants resume default');
    await api.reaches(build, { waiting: { message: 'dispatch is paused for its job: 冻结' } });
    expect(await cli.run('jobs resume team/app')).toMatchObject({ code: 0, stderr: '' });
    await api.running(build);
  });

  it('leave the fleet alone when one tenant may have been meant', async () => {
    const { api, cli } = await setup();
    await Promise.all([
      cli.expectFailure('queue pause --tenant payments', 2, 'jsched tenants pause payments'),
      cli.expectFailure('queue pause payments', 2, 'too many arguments'),
      cli.expectFailure('queue paus', 2, 'It has: pause, resume, pauses'),
      cli.expectFailure('tenants pause nobody', 3, 'nobody'),
    ]);
    expect((await api.read('/queue/pauses')).items).toEqual([]);
  });
});

describe('jsched builds cancel', () => {
  it('cancels what a filter finds, and a running build only when its status is named', async () => {
    const { api, cli, statuses } = await setup();
    await api.addController('one', { executors: 1 });
    await api.saveJob('deploy', freestyle('true', parameters('ENV')), { concurrency: { group: 'deploy-$ENV' } });
    const running = await api.running(await api.submit('team/app'));
    await api.submit('team/app');
    for (const ENV of ['test', 'live', 'test']) await api.submit('deploy', { parameters: { ENV } });

    await Promise.all([
      expect(cli.json('builds list --group deploy-test')).resolves.toMatchObject({ items: [{ id: 5 }, { id: 3 }] }),
      expect(cli.text('builds cancel --all --dry-run')).resolves.toBe('4 waiting builds would be cancelled.\n'),
      cli.expectFailure('builds cancel', 2, 'add --all'),
      cli.expectFailure('builds cancel --status queued', 2, 'add --all'),
      cli.expectFailure('builds cancel --job=', 2, 'job'),
      cli.expectFailure('builds cancel 2 --dry-run', 2, 'goes with no filter'),
    ]);
    expect(await statuses()).toEqual(['running', 'queued', 'queued', 'queued', 'queued']);

    expect(await cli.json('builds cancel --group deploy-test')).toEqual({ cancelled: 2, remaining: 0 });
    expect(await cli.text('builds cancel --job team/app')).toBe('Cancelled 1 waiting build.\n');
    expect(await statuses()).toEqual(['running', 'aborted', 'aborted', 'queued', 'aborted']);
    expect(await cli.text('builds cancel --all --status Queued,running')).toBe('Cancelled 2 builds.\n');
    await api.reaches(running, { status: 'aborted' });
  });

  it('asks again until none remain', async () => {
    const rounds = [900, 0, 0, 100].map((cancelled, index) => ({ cancelled, remaining: index < 3 ? 100 : 0 }));
    const cli = await answering(...rounds);
    expect(await cli.run('builds cancel --all')).toMatchObject({
      code: 0,
      stdout: 'Cancelled 1000 waiting builds.\n',
      stderr: expect.stringContaining('Cancelled 900 so far; 100 to go.'),
    });
  });

  it('gives up when it gets no further', async () => {
    const cli = await answering({ cancelled: 5, remaining: 2 }, { cancelled: 0, remaining: 2 });
    expect(await cli.run('builds cancel --all')).toMatchObject({
      code: 5,
      stderr: expect.stringContaining('Cancelled 5 waiting builds, but 2 more could not'),
    });
  });
});

describe('priority', () => {
  it("is the job's or the fleet's unless it is given, and changes while a build waits", async () => {
    const { api, cli, statuses } = await setup();
    bodyOf(await api.put('/scheduling', { priority: 3 }));
    await api.saveJob('urgent', freestyle('sleep 600'), { priority: 7 });
    expect(await cli.json('build team/app')).toMatchObject({ id: 1, priority: 3 });
    expect(await cli.json('build urgent')).toMatchObject({ priority: 7 });
    expect(await cli.json('build urgent --priority 0')).toMatchObject({ priority: 0 });

    expect(await cli.text('builds prioritize 1 9')).toBe('Build 1 (team/app #1) has priority 9.\n');
    await api.addController('one', { executors: 1 });
    await api.running({ id: 1 });
    expect(await statuses()).toEqual(['running', 'queued', 'queued']);
    bodyOf(await api.put('/tenants/default', { maxPriority: 6 }));
    await Promise.all([
      cli.expectFailure('builds prioritize 1 2', 5, 'is running'),
      cli.expectFailure('builds prioritize 3 8', 4, 'priority is above 6'),
      cli.expectFailure('builds prioritize 3 high', 2, 'whole number'),
    ]);
  });
});

describe('a full backlog', () => {
  it('has its own exit code, says when to try again, and is waited for within --retry-for', async () => {
    const { api, cli } = await setup();
    bodyOf(await api.put('/tenants/default', { backlogLimit: 1 }));
    await api.submit('team/app');
    expect(await cli.run('build team/app --retry-for 10')).toEqual({
      code: 8,
      stdout: '',
      stderr: expect.stringMatching(/^The tenant default is at its backlogLimit of 1 .* room in 1m, at [\d :-]+\.\n$/),
    });

    const { printed } = cli.start('build team/app');
    await until(() => /backlogLimit.* Trying again for 120 s/.test(printed.stderr));
  });
});
