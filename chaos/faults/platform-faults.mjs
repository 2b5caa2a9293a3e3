import { delay, waitFor, within } from '../../rig/wait.mjs';
import { RECEIVER_FAILURES } from '../load/webhook-log.mjs';

const LEASE_MS = 3000;

/** A client's packet is a header of 4 bytes, the command's byte and the statement. */
const isCommit = (packet) => packet.length < 16 && packet.endsWith('COMMIT');

async function freeze({ process }, forMs) {
  process.kill('SIGSTOP');
  await delay(forMs);
  process.kill('SIGCONT');
}

const endLeader = (signal) => async (scene) => {
  const leader = await scene.cluster.findLeader();
  await scene.during(signal === 'SIGTERM' ? 'handover' : 'leader', [leader], async () => {
    let exited = false;
    void leader.process.end(signal).then(() => (exited = true));
    await waitFor(`${leader.name} to exit on ${signal}`, () => exited);
    if (signal === 'SIGKILL') await delay(LEASE_MS);
  });
  await leader.start();
};

/** One at a time, as an instance can't start without its database. Their form is that of the controllers' faults. */
export const CORE_FAULTS = {
  'leader-killed': { seconds: 5, run: endLeader('SIGKILL') },
  'leader-terminated': { seconds: 2, run: endLeader('SIGTERM') },
  'leader-frozen': {
    seconds: 9,
    async run({ cluster, during, random, downAfterMs }) {
      const leader = await cluster.findLeader();
      // Sometimes for so long that on waking every controller seems to have been silent.
      await during('leader', [leader], () => freeze(leader, random.between(4500, downAfterMs + 2000)));
      await delay(3000);
    },
  },
  'mysql-away': {
    seconds: 4,
    run: ({ cluster: { database, relay }, during, random }) =>
      during('database', [{ name: 'mariadb' }], async () => {
        await database.process.end(random.pick(['SIGKILL', 'SIGKILL', 'SIGTERM']));
        relay.close();
        await delay(random.between(500, 3000));
        await database.start();
        await relay.listen();
      }),
  },
  'mysql-frozen': {
    seconds: 3,
    run: ({ cluster: { database }, during, random }) =>
      during('database', [{ name: 'mariadb' }], () => freeze(database, random.between(1500, 4500))),
  },
  'commit-answer-lost': {
    seconds: 2,
    run: ({ cluster: { relay }, during, random }) =>
      during('database', [{ name: 'mariadb' }], async () => {
        let lost = 0;
        relay.dropsAnswerTo = (sent, connection) => {
          if (!isCommit(sent) || !random.chance(0.25)) return false;
          // Every fourth time the COMMIT itself is lost, and not just its answer.
          if (++lost % 4 === 0) connection.destroy();
          return true;
        };
        await delay(2000);
        relay.dropsAnswerTo = () => false;
        return lost > 0;
      }),
  },
};

const onRedisMaster = (strike) => async (scene) => {
  const { redis } = scene.cluster;
  const master = await redis.settled();
  return scene.during('redis', [master], async () => {
    const struck = await strike(master, scene);
    await redis.settled();
    return struck;
  });
};

/** One at a time, and beside the others. */
export const SIDE_FAULTS = {
  'redis-flushed': { seconds: 0, run: onRedisMaster((master) => master.ask('FLUSHALL')) },
  'redis-restarted': {
    seconds: 1,
    run: onRedisMaster(async (master, { random }) => {
      await master.process.end('SIGKILL');
      await delay(random.between(0, 1200));
      await master.start();
    }),
  },
  'redis-frozen': {
    seconds: 4,
    run: onRedisMaster((master, { random }) => freeze(master, random.between(2200, 4500))),
  },
  'redis-failover': {
    seconds: 4,
    run: onRedisMaster(async (master, { cluster: { redis } }) => {
      await master.process.end('SIGKILL');
      const successor = await within(12_000, async () => {
        const current = await redis.master();
        return current !== master && current;
      });
      await master.start(successor);
      return Boolean(successor);
    }),
  },
  'clock-off': {
    seconds: 0,
    async run({ cluster, during, random }) {
      const leader = await cluster.findLeader();
      const offsetMs = random.pick([-1, 1]) * random.between(3, 15) * 60_000;
      await during('none', [leader], () => {
        leader.env.CHAOS_CLOCK_OFFSET_MS = offsetMs;
        leader.process.send(offsetMs, () => undefined);
      });
    },
  },
  'receiver-failing': {
    seconds: 4,
    run: ({ receiver, during, random }) =>
      during('none', [{ name: 'receiver' }], async () => {
        const before = receiver.log.length;
        for (const failure of random.shuffled(RECEIVER_FAILURES)) {
          receiver.failure = failure;
          await delay(random.between(800, 1600));
        }
        await within(10_000, () => receiver.log.length >= before + 10);
        receiver.failure = undefined;
        return receiver.log.length > before;
      }),
  },
};
