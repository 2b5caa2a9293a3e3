import { runLoop } from '../../../test/support/loops';
import { startScheduler } from '../../../test/support/scheduler';
import { connectTo } from '../../../test/support/stores';
import { until } from '../../../test/support/until';
import { DECLARE_RESTORE } from '../database/restore-marker';
import { Loops } from '../loops/loops';
import type { Task } from './task';
import { TaskLeaseLost } from './task-lease';
import { TaskLeasesService } from './task-leases.service';
import { TaskQueues } from './task-queues';

const OPTIONS = { queue: 'chores', name: 'doing chores', item: 'chore', concurrency: 2, groupLimit: 2 };

async function setup() {
  const api = await startScheduler();
  const acquire = (id: number, groupId = 1) => api.app.get(TaskLeasesService).acquire(OPTIONS, { id, groupId });
  return { api, acquire, database: await connectTo(api.environment.DATABASE_URL) };
}

describe("a task's lease", () => {
  it('goes to one of those who ask together, and to no more of a group than its limit', async () => {
    const { acquire } = await setup();
    const granted = async (...asked: Promise<unknown>[]) => (await Promise.all(asked)).filter(Boolean).length;
    expect(await granted(acquire(1), acquire(1), acquire(1))).toBe(1);
    expect(await granted(acquire(2), acquire(3), acquire(4))).toBe(1);
    expect(await granted(acquire(5, 2))).toBe(1);
  });

  it('lets its holder write nothing once it is taken over, even if the holder has not noticed', async () => {
    const { acquire, database } = await setup();
    const first = await acquire(1);
    const second = await until(async () => {
      await database.query('UPDATE task_leases SET renewedAt = renewedAt - INTERVAL 1 MINUTE');
      return acquire(1);
    });
    const work = jest.fn();
    await expect(first.transaction(work)).rejects.toThrow(TaskLeaseLost);
    await first.release();
    expect([work.mock.calls, first.signal.aborted]).toEqual([[], true]);
    expect(await second.transaction(async () => 'written')).toBe('written');
    await second.release();
    expect(await acquire(1)).not.toBeNull();
  });

  it('lets its holder write nothing after a restore', async () => {
    const { acquire, database } = await setup();
    const lease = await acquire(1);
    await database.query(DECLARE_RESTORE);
    const work = jest.fn();
    await expect(lease.transaction(work)).rejects.toThrow(/lease|database/);
    expect(work).not.toHaveBeenCalled();
  });
});

describe('a kind of task', () => {
  it('has an item that keeps failing set aside and reported, while the others are done', async () => {
    const api = await startScheduler({ JSCHED_GIVE_UP_AFTER_MS: '1000' });
    const pending = new Set([1, 2, 3, 4, 5]);
    const task: Task = {
      isEnabled: () => true,
      findDue: async ({ ids, groupIds }, limit) =>
        [...pending]
          .filter((id) => !ids.includes(id) && !groupIds.includes(1))
          .slice(0, limit)
          .map((id) => ({ id, groupId: 1 })),
      async run(id) {
        if (id === 1) throw new Error('it is broken');
        pending.delete(id);
        return {};
      },
    };
    api.app.get(TaskQueues).register(OPTIONS, task);
    const loop = api.app.get(Loops).all.find(({ options }) => options.name === OPTIONS.name);
    const report = await until(async () => (await runLoop(api, OPTIONS.name), loop.persistentFailure()));
    expect([report, [...pending]]).toEqual(['It keeps failing for chore 1: it is broken', [1]]);
    await api.stop();
    const errors = api.logs.splice(0).filter(({ level }) => level === 'error');
    expect(new Set(errors.map(({ msg }) => msg))).toEqual(new Set(['doing chores failed for chore 1']));
  });
});
