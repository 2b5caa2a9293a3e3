// `Cli.run` uses its processes again. These tests start new ones, and so show that it gives the same results.
import { startScheduler } from '../support/scheduler';
import { Cli } from './jsched';

describe('jsched in a new process', () => {
  it('has the exit code and the output that it has in a process that has run other commands', async () => {
    const cli = await Cli.of(await startScheduler());
    const cases: [Cli, string, number][] = [
      [cli.with({ JSCHED_TENANT: 'nobody' }), 'why 1', 3],
      [cli, 'whoami --json', 0],
      [cli.with({ JSCHED_TOKEN: '' }), 'whoami', 4],
      [cli, 'whoami --no-such-flag', 2],
    ];
    for (const [caller, line, code] of cases) {
      const inNewProcess = await caller.start(line).ended;
      expect([line, inNewProcess.code]).toEqual([line, code]);
      expect(await caller.run(line)).toEqual(inNewProcess);
    }
  });

  it('reads its standard input', async () => {
    const api = await startScheduler();
    const { child, ended } = (await Cli.of(api)).start('jobs save piped -');
    child.stdin.end('<project/>');
    expect(await ended).toMatchObject({ code: 0 });
    expect(await api.read('/jobs/piped')).toMatchObject({ configXml: expect.stringContaining('<project') });
  });
});
