import { setImmediate as turn } from 'node:timers/promises';
import { StaleWhileRevalidate } from './stale-while-revalidate';

/** Answers from 100 up are costly. `finish` ends the latest load after 300 ms. */
function setup() {
  const loads: { resolve: (value: number) => void; reject: (error: Error) => void }[] = [];
  const failures: unknown[] = [];
  const time = { now: 0 };
  const reused = new StaleWhileRevalidate<number>(
    () => new Promise((resolve, reject) => loads.push({ resolve, reject })),
    (value) => value >= 100,
    (refresh) => void refresh.catch((error: unknown) => failures.push(error)),
    () => time.now,
  );
  const finish = async (outcome: number | Error) => {
    time.now += 300;
    if (outcome instanceof Error) loads.at(-1)?.reject(outcome);
    else loads.at(-1)?.resolve(outcome);
    await turn();
  };
  return { reused, loads, failures, time, finish };
}

test('callers who come during a cheap load share the next one', async () => {
  const { reused, loads, finish } = setup();
  const answers = Promise.all([reused.get(), reused.get(), reused.get()]);
  await finish(1);
  await finish(2);
  expect([await answers, loads.length]).toEqual([[1, 2, 2], 2]);
});

test('a costly answer is kept for ten times its cost, and then replaced while nobody waits', async () => {
  const { reused, loads, time, finish } = setup();
  const answers = Promise.all([reused.get(), reused.get()]);
  await finish(100);
  time.now += 2999;
  expect([await answers, await reused.get(), loads.length]).toEqual([[100, 100], 100, 1]);
  time.now += 1;
  expect([await reused.get(), await reused.get(), loads.length]).toEqual([100, 100, 2]);
  await finish(101);
  expect(await reused.get()).toBe(101);
});

test('a failed refresh keeps the answer, but not beyond its grace', async () => {
  const { reused, failures, time, finish } = setup();
  void reused.get();
  await finish(100);
  time.now += 3000;
  await reused.get();
  await finish(new Error('away'));
  expect([await reused.get(), failures]).toEqual([100, [new Error('away')]]);
  await finish(new Error('away'));
  time.now += 5000;
  const late = reused.get().catch((error: unknown) => error);
  await finish(new Error('still away'));
  expect(await late).toEqual(new Error('still away'));
});

test('once answers are cheap again, none is kept', async () => {
  const { reused, time, finish } = setup();
  void reused.get();
  await finish(100);
  time.now += 3000;
  await reused.get();
  await finish(1);
  const next = reused.get();
  await finish(2);
  expect(await next).toBe(2);
});
