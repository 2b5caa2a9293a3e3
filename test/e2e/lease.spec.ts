import { rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { EXTEND } from '../../src/platform/leadership/leader.repository';
import { Leadership } from '../../src/platform/leadership/leadership';
import { temporaryFolder } from '../support/cleanup';
import { freestyle } from '../support/job-xml';
import { startScheduler, testEnvironment } from '../support/scheduler';
import { serve } from '../support/served';
import { connectTo } from '../support/stores';
import { until } from '../support/until';

/** A leader in a process of its own, and a rival in this one. */
async function stage() {
  const environment = await testEnvironment({ JSCHED_DOWN_AFTER_MS: '3000' });
  const STALL_FILE = join(await temporaryFolder(), 'stall');
  const NODE_OPTIONS = `--require ${JSON.stringify(join(__dirname, '../support/stall.js'))}`;
  const leader = await serve({ ...environment, STALL_FILE, NODE_OPTIONS });
  await until(() => leader.logged('leading').length > 0);
  const rival = (await startScheduler(environment)).app.get(Leadership);
  const connection = await connectTo(environment.DATABASE_URL);
  const lease = async () => (await connection.query('SELECT * FROM leader_lease'))[0][0];
  const stall = async () => {
    await writeFile(STALL_FILE, '');
    leader.child.kill('SIGUSR2');
    await until(() => leader.logged('stalled').length > 0);
  };
  const renewed = async (times: number) => {
    const { renewals } = await lease();
    await until(async () => (await lease()).renewals >= renewals + times);
  };
  return { leader, rival, lease, stall, renewed, wake: () => rm(STALL_FILE) };
}

describe('the lease', () => {
  it('stays with a leader that stalls for longer than it lasts, which blames no controller', async () => {
    const { leader, rival, lease, stall, renewed, wake } = await stage();
    const jenkins = await leader.addController('one');
    await leader.saveJob('job', freestyle('sleep 600'));
    const build = await leader.running(await leader.submit('job'));
    const { epoch } = await lease();
    jenkins.faults = { silent: true };
    await leader.controllerIs('one', { state: 'suspect' });
    await stall();
    jenkins.faults = {};
    await renewed(6);
    await wake();
    await leader.controllerIs('one', { state: 'up' });
    expect(await leader.cancel(build)).toMatchObject({ status: 'aborted', attempts: [{ status: 'aborted' }] });
    expect([(await lease()).epoch, rival.leading, leader.logged('no longer leading')]).toEqual([epoch, false, []]);
  });

  it('passes from a leader that hangs', async () => {
    const { leader, rival, stall, wake } = await stage();
    await stall();
    await until(() => rival.leading);
    await wake();
    expect(await until(() => leader.logged('no longer leading')[0])).toMatchObject({
      cause: expect.stringMatching('lease'),
    });
  });

  it('passes from a stalled leader that is frozen, and does not return', async () => {
    const { leader, rival, lease, stall, renewed, wake } = await stage();
    await stall();
    await renewed(2);
    leader.child.kill('SIGSTOP');
    await until(() => rival.leading);
    const { epoch } = await lease();
    leader.child.kill('SIGCONT');
    await wake();
    await until(() => leader.logged('no longer leading').length > 0);
    expect([(await lease()).epoch, rival.leading]).toEqual([epoch, true]);
  });

  it.each([
    ['is not shortened by a renewal that was overtaken', 5, 5],
    ['is renewed from the present after the clock went back', 300, 3],
  ])('%s', async (_, before, after) => {
    const api = await startScheduler();
    await api.stop();
    const connection = await connectTo(api.environment.DATABASE_URL);
    await connection.query('SET timestamp = 1800000000');
    await connection.query(`UPDATE leader_lease SET expiresAt = UTC_TIMESTAMP(3) + INTERVAL ${before} SECOND`);
    await connection.query(`UPDATE leader_lease SET ${EXTEND}`);
    const [[{ expiresAt, renewedAt }]] = await connection.query('SELECT * FROM leader_lease');
    expect(expiresAt - renewedAt).toBe(after * 1000);
  });
});
