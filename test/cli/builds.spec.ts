import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { downloadTarget } from '../../src/cli/commands/builds/artifact-download';
import { inputsOf } from '../stories/inputs';
import { onCleanup } from '../support/cleanup';
import { freestyle, parameters, pipeline } from '../support/job-xml';
import { startScheduler } from '../support/scheduler';
import { until } from '../support/until';
import { Cli } from './jsched';

async function setup(xml: string, policy = {}) {
  const api = await startScheduler();
  const jenkins = await api.addController('one');
  await api.saveJob('team/app', xml, policy);
  return { api, jenkins, cli: await Cli.of(api) };
}

describe('jsched build', () => {
  it('says why it waits, streams the log and exits with the result', async () => {
    const { api, cli } = await setup(freestyle('echo "hello $WHO"; exit $CODE', parameters('WHO', 'CODE')));
    const { printed, ended } = cli.start('build team/app -p WHO=世界=1 -p CODE=0 --tool go=1.20 -m ticket=7 --follow');
    await until(() => /waits: .*go 1\.20/.test(printed.stderr));
    expect(await cli.text('queue')).toMatch(/Waiting +1 [^]*team\/app +default +5 +1 +1 .*go 1\.20/);
    await api.addController('two', { capabilities: { tools: { go: ['1.20'] } } });

    expect(await ended).toMatchObject({ code: 0, stdout: await api.log({ id: 1 }) });
    expect(printed.stdout).toContain('\nhello 世界=1\n');
    expect(printed.stderr).toContain('Build 1 (team/app #1) ended as succeeded');

    const failed = await cli.with({ CODE: '3' }).run('build team/app --parameter-env CODE --follow --json');
    expect([failed.code, JSON.parse(failed.stdout).status]).toEqual([10, 'failed']);
    expect(failed.stderr).toContain('Finished: FAILURE');
    expect(await cli.run('builds rebuild 2 --wait')).toMatchObject({ code: 10, stdout: expect.stringContaining('#3') });
    expect(await cli.json('builds list -m ticket=7 --since 1h')).toMatchObject({ items: [{ id: 1 }] });
    expect(await cli.run('builds list --status failed -n 1')).toMatchObject({
      stdout: expect.stringMatching(/^ID .*\n3 +team\/app +3 +failed .*\n$/),
      stderr: expect.stringContaining('--all'),
    });
    expect(await cli.text('builds log 1')).toBe(printed.stdout);
  });

  it('follows through a restart, and neither repeats nor drops a line', async () => {
    const { api, cli } = await setup(pipeline("echo 'before'; input(id: 'go', message: 'Go on?'); echo 'after'"));
    const { printed, ended } = cli.start('build team/app --follow');
    await until(() => printed.stderr.includes('asks "Go on?". To go on: jsched builds proceed 1 Go'));
    await api.stop();
    await until(() => printed.stderr.includes('Trying again'));
    const restarted = await startScheduler({ ...api.environment, PORT: new URL(api.url).port });
    await cli.text('builds proceed 1');
    expect((await ended).code).toBe(0);
    expect(printed.stdout).toMatch(/before\n[^]*after\n/);
    expect(printed.stdout).toBe(await restarted.log({ id: 1 }));
  });

  it('makes one build, though it is refused twice and an answer is lost', async () => {
    const { api, cli } = await setup(freestyle('true'));
    const keys = [];
    const pass = async (request: IncomingMessage, response: ServerResponse) => {
      const key = request.headers['idempotency-key'] as string;
      const turn = keys.push(key);
      if (turn === 1) return void response.writeHead(503).end('<html>no upstream</html>');
      if (turn === 2) return void response.writeHead(429, { 'retry-after': '1' }).end();
      const answer = await api.post('/builds', JSON.parse(await text(request))).set('idempotency-key', key);
      if (turn === 3) response.destroy();
      else response.writeHead(202, { 'content-type': 'application/json' }).end(answer.text);
    };
    const proxy = createServer((request, response) => void pass(request, response));
    await once(proxy.listen(0, '127.0.0.1'), 'listening');
    onCleanup(() => proxy.close());

    const behind = cli.with({ JSCHED_URL: `http://127.0.0.1:${(proxy.address() as AddressInfo).port}` });
    expect(await behind.json('build team/app')).toMatchObject({ id: 1 });
    expect(keys).toEqual(Array(4).fill(keys[0]));
    expect((await api.read('/builds')).items).toHaveLength(1);
  });

  it('leaves the build running after a timeout or Ctrl-C, and can cancel it', async () => {
    const { api, cli } = await setup(freestyle('sleep 600'));
    await cli.expectFailure('build team/app --timeout 0', 7, 'goes on');
    const { child, printed, ended } = cli.start('builds log 1 --follow');
    await until(() => printed.stderr.includes('is running on one'));
    child.kill('SIGINT');
    expect(await ended).toMatchObject({ code: 130, stderr: expect.stringContaining('jsched builds cancel 1') });
    expect(await api.read('/builds/1')).toMatchObject({ status: 'running', cancelRequested: false });
    await cli.text('builds cancel 1');
    expect(await cli.run('builds wait 1')).toMatchObject({ code: 12, stdout: expect.stringContaining('cancelled by') });
  });
});

describe('jsched builds', () => {
  it('wants the id of any input after the first, which someone else may just have answered', async () => {
    const { api, cli } = await setup(pipeline("input(id: 'go', message: 'Test?'); input(id: 'go', message: 'Live?')"));
    const build = await api.submit('team/app');
    await inputsOf(api, build);
    await cli.text('builds proceed 1');
    await inputsOf(api, build);
    await cli.expectFailure('builds proceed 1', 5, 'To answer the next one, "Live?", give its id: Go~2');
    await cli.text('builds proceed 1 Go~2');
    expect(await cli.text('builds get 1')).toMatch(/Test\? +proceed +JSCHED_ADMIN_TOKEN.*\nLive\? +proceed/);
  });

  it('answers and rejects inputs, and downloads artifacts', async () => {
    const { api, cli } = await setup(
      pipeline(`def to = input(id: 'ship', message: 'Ship it?', parameters: [string(name: 'TO', defaultValue: 'test')])
        node { writeFile(file: 'out/报告 #1.txt', text: "\${to}"); archiveArtifacts 'out/*' }`),
    );
    const builds = [await api.submit('team/app'), await api.submit('team/app')];
    for (const { id } of builds) await until(async () => (await api.read(`/builds/${id}/inputs`)).items[0]);
    expect(await cli.text('builds inputs 1')).toMatch(/Ship it\?[^]*TO +string +test/);
    await Promise.all([cli.text('builds proceed 1 ship -p TO=live'), cli.text('builds reject 2')]);
    expect(await Promise.all(builds.map(api.ended))).toMatchObject([{ status: 'succeeded' }, { status: 'aborted' }]);

    expect(await cli.text('builds artifacts 1')).toContain('out/报告 #1.txt');
    expect(await cli.text('builds download 1 --to got')).toBe('got/out/报告 #1.txt\n');
    expect(await readFile(join(cli.folder, 'got/out/报告 #1.txt'), 'utf8')).toBe('live');
    await cli.expectFailure('builds download 1 --to got', 5, '--overwrite');
    expect(() => downloadTarget(cli.folder, 'out/../../elsewhere')).toThrow('outside');
  });

  it('settles a build whose controller is unavailable', async () => {
    const { api, jenkins, cli } = await setup(freestyle('sleep 600'), { onLoss: 'never' });
    await api.running(await api.submit('team/app'));
    await jenkins.crash();
    await until(async () => (await api.read('/controllers/one')).state !== 'up');
    await cli.text('builds settle 1 --as Unstable --reason looked');
    expect(await cli.text('builds get 1')).toMatch(/Status +unstable[^]*\n1 +one +unstable .*looked/);
  });
});
