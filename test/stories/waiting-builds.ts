import { has } from '../doctor/helpers';
import { type Api, bodyOf } from '../support/api';
import { freestyle, pipeline } from '../support/job-xml';
import { until } from '../support/until';

// Stories about builds that wait for a child or a person, for a simulated Jenkins and a real one. It has one executor.

export const buildsOf = async (api: Api, job: string) => (await api.read(`/builds?job=${job}`)).items.reverse();
export const firstOf = (api: Api, job: string) => until(async () => (await buildsOf(api, job))[0], 120_000);

export async function answerGate(api: Api, { id }: { id: number }) {
  const gate = await until(async () => (await api.read(`/builds/${id}/inputs`)).items[0]);
  await api
    .post(`/builds/${id}/inputs/${gate.id}/proceed`, {})
    .expect(({ status }) => expect(status).toBeLessThan(300));
}

/** Each holds the only executor while it waits, and the tenant may run one build. */
export async function expectChainToEndWithOneSlot(api: Api) {
  bodyOf(await api.put('/tenants/default', { maxRunning: 1 }));
  await api.saveJob('bottom', freestyle('true'));
  await api.saveJob('middle', pipeline("node { build 'bottom' }"));
  await api.saveJob('top', pipeline("node { build 'middle' }"));
  await api.saveJob('other', freestyle('true'));
  const [top, other] = [await api.submit('top'), await api.submit('other')];
  const [ended, after] = [await api.ended(top), await api.ended(other)];
  expect([ended.status, after.status]).toEqual(['succeeded', 'succeeded']);
  // Only a child borrows the slot.
  expect(after.startedAt >= ended.finishedAt).toBe(true);
  expect(await buildsOf(api, 'bottom')).toMatchObject([
    { status: 'succeeded', cause: { type: 'parent', parent: { job: 'middle' } } },
  ]);
  bodyOf(await api.put('/tenants/default', { maxRunning: null }));
}

export async function expectWaitingBuildsToGiveUpSlots(api: Api) {
  await api.saveJob('gated', pipeline("input 'Go on?'\nnode { echo 'on' }"));
  await api.saveJob('outside', pipeline("build 'gated'"));
  await api.saveJob('quick', freestyle('true'));
  const parent = await api.submit('outside');
  const child = await api.running(await firstOf(api, 'gated'));
  await api.reaches(parent, {
    status: 'running',
    waiting: { reason: 'awaiting_child', message: has(`build ${child.id} (gated #1)`) },
  });
  expect(await api.why(parent)).toMatchObject({ waiting: { reason: 'awaiting_child' } });
  expect(await api.read(`/builds/${parent.id}/inputs`)).toMatchObject({ items: [] });
  expect(await api.run('quick')).toMatchObject({ status: 'succeeded' });
  await answerGate(api, child);
  expect(await api.ended(parent)).toMatchObject({ status: 'succeeded', waiting: null });
}
