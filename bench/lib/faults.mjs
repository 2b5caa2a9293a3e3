// How soon a stand with a backlog and free slots starts a build after a fault.
import { delay, until } from '../../chaos/wait.mjs';

/** A standby has been up this long, and a random part of a second, so that the fault falls anywhere between its polls. */
const SETTLED_MS = 2000;

const endLeader = (signal) => ({
  needsStandby: true,
  async strike(stand) {
    const [{ epoch }] = await stand.sql('SELECT epoch FROM leader_lease');
    const retired = stand.retire(stand.leader, signal);
    const held = 'SELECT 1 FROM leader_lease WHERE epoch = ? AND expiresAt > UTC_TIMESTAMP(3)';
    // Until it has let go, it might place a build itself.
    await until('the lease to lapse', async () => (await stand.sql(held, [epoch])).length === 0, 5);
    return { retired };
  },
});

export const FAULTS = {
  'SIGTERM to the leader': endLeader('SIGTERM'),
  'kill -9 of the leader': endLeader('SIGKILL'),
  'Redis is emptied': { strike: (stand) => stand.redis.flushall() },
  'Redis is emptied and hangs up': {
    strike: ({ redis }) =>
      redis.pipeline().flushall().client('KILL', 'TYPE', 'normal').client('KILL', 'TYPE', 'pubsub').exec(),
  },
};

/** Dispatch is paused before and after, so that every slot is free when the fault comes. */
export async function recoveryFrom(stand, { needsStandby, strike }) {
  if (needsStandby) await stand.addInstance();
  await until(
    'the fleet to be idle',
    async () => (await stand.sql('SELECT id FROM attempts WHERE openOn > 0')).length === 0,
  );
  await delay((needsStandby ? SETTLED_MS : 0) + Math.random() * 1000);
  const started = new Promise((resolve) => (stand.onExecution = () => resolve(performance.now())));
  const struckAt = performance.now();
  const { retired } = await strike(stand);
  await stand.api('POST', '/queue/resume', {});
  const tookMs = (await started) - struckAt;
  await stand.api('POST', '/queue/pause', {});
  await retired;
  return tookMs;
}
