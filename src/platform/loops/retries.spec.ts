import { Retries } from './retries';

const OUTAGE = new Error('outage');
const fail = (error: Error) => () => Promise.reject(error);

function setup() {
  const clock = { now: 0 };
  jest.spyOn(performance, 'now').mockImplementation(() => clock.now);
  const policy = { giveUpAfterMs: 127_000, isOutage: (error) => error === OUTAGE };
  const [background, log] = [{ run: (_, work) => work() }, { error: () => undefined }];
  return { clock, retries: new Retries({ name: 'working', item: 'build' }, policy, background, log) };
}

afterEach(() => jest.restoreAllMocks());

it('doubles the pause, reports the item, gives it up, and forgets it when it is gone', async () => {
  const { clock, retries } = setup();
  const [tried, givenUp] = [[], []];
  const item = { id: 7, giveUp: async (cause) => givenUp.push([clock.now, cause]) };
  for (; clock.now <= 127_000; clock.now += 500)
    await retries.attempt(item, () => (tried.push(clock.now / 1000), Promise.reject(new Error('bad\nvalue'))));
  expect([tried, givenUp]).toEqual([[0, 1, 3, 7, 15, 31, 63, 127], [[127_000, 'bad value']]]);
  expect([retries.setAside, retries.persistentFailure()]).toEqual([[0, 7], 'It keeps failing for build 7: bad value']);
  clock.now += 300_000;
  expect([retries.setAside, retries.persistentFailure()]).toEqual([[0], null]);
});

it('holds neither an outage nor a full disk against an item', async () => {
  const { clock, retries } = setup();
  const item = { id: 7, giveUp: jest.fn() };
  await expect(retries.attempt(item, fail(OUTAGE))).rejects.toBe(OUTAGE);
  expect(retries.total).toBe(0);
  const full = Object.assign(new Error('no space left on device'), { syscall: 'write' });
  for (let tries = 0; tries < 20; tries++, clock.now += 8000) await retries.attempt(item, fail(full));
  expect([retries.total, item.giveUp.mock.calls, retries.persistentFailure()]).toEqual([
    20,
    [],
    expect.stringContaining('space'),
  ]);
});

it('splits a batch that fails, and keeps the item that failed out of the next', async () => {
  const { clock, retries } = setup();
  const batches = [];
  const work = async (ids: number[]) => {
    batches.push(ids.join(''));
    if (ids.includes(2)) throw new Error('bad value');
  };
  for (const now of [0, 500, 1000]) {
    clock.now = now;
    await retries.batch([1, 2, 3], (id) => ({ id }), work);
  }
  expect(batches).toEqual(['123', '1', '2', '3', '13', '13', '2']);
});
