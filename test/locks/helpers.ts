import type { Api } from '../support/api';
import { parameters, pipeline } from '../support/job-xml';
import { until } from '../support/until';

/** Takes the lock, and holds it until `letGo`. */
export const holding = (args = "'db'") => pipeline(`lock(${args}) { input 'Inside' }`, parameters('P'));

export const lockIs = (api: Api, name: string, expected: object, wait = until) =>
  wait(async () => {
    const lock = (await api.read('/locks')).items.find((it) => it.name === name);
    expect(lock).toMatchObject(expected);
    return lock;
  });

/** Waits until the build has reached an `input`, and gives that. */
export const inside = (api: Api, { id }: { id: number }, wait = until) =>
  wait(async () => (await api.read(`/builds/${id}/inputs`)).items[0]);

export async function letGo(api: Api, build: { id: number }, wait = until) {
  await api.post(`/builds/${build.id}/inputs/${(await inside(api, build, wait)).id}/proceed`).expect(204);
}
