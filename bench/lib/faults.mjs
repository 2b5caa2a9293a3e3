// How soon a cluster with a backlog and free slots starts a build after a fault.
import { delay, waitFor } from '../../rig/wait.mjs';
import { sized } from './inputs.mjs';

/** A standby has been up this long, and a random part of a second, so that the fault falls anywhere between its polls. */
const SETTLED_MS = sized(2000, 0);

const endLeader = (signal) => ({
  needsStandby: true,
  async strike(cluster) {
    const [{ epoch }] = await cluster.sql('SELECT epoch FROM leader_lease');
    const removed = cluster.removeInstance(cluster.first, signal);
    const held = 'SELECT 1 FROM leader_lease WHERE epoch = ? AND expiresAt > UTC_TIMESTAMP(3)';
    // Until it has let go, it might place a build itself.
    await waitFor('the lease to lapse', async () => (await cluster.sql(held, [epoch])).length === 0, 5);
    return { removed };
  },
});

export const FAULTS = {
  'SIGTERM to the leader': endLeader('SIGTERM'),
  'kill -9 of the leader': endLeader('SIGKILL'),
  'Redis is emptied': { strike: (cluster) => cluster.redis.ask('FLUSHALL') },
  'Redis is emptied and hangs up': {
    strike: ({ redis }) =>
      redis.withClient((client) =>
        client.pipeline().flushall().client('KILL', 'TYPE', 'normal').client('KILL', 'TYPE', 'pubsub').exec(),
      ),
  },
};

/** Dispatch is paused before and after, so that every slot is free when the fault comes. */
export async function recoveryFrom(cluster, { needsStandby, strike }) {
  if (needsStandby) await cluster.addInstance();
  await waitFor(
    'the fleet to be idle',
    async () => (await cluster.sql('SELECT id FROM attempts WHERE openOn > 0')).length === 0,
  );
  await delay((needsStandby ? SETTLED_MS : 0) + Math.random() * sized(1000, 0));
  const started = new Promise((resolve) => (cluster.onExecution = () => resolve(performance.now())));
  const struckAt = performance.now();
  const { removed } = await strike(cluster);
  await cluster.api('POST', '/queue/resume', {});
  const tookMs = (await started) - struckAt;
  await cluster.api('POST', '/queue/pause', {});
  await removed;
  return tookMs;
}
