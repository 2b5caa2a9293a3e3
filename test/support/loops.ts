import { Loops } from '../../src/platform/loops/loops';

/** Runs one of the instance's loops now, without waiting for its sweep. */
export async function runLoop(api, name: string) {
  const loop = api.app.get(Loops).all.find(({ options }) => options.name === name);
  loop.wake();
  await loop.idle;
}
