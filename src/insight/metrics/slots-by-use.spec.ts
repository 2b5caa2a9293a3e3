import { ALL_JOBS, type Controller } from '../../fleet/controllers/controller.entity';
import { slotsByUse } from './slots-by-use';

const NOW = new Date(1000);
const backoff = (versionId: number, until: number) => ({ backoffs: [{ versionId, until: new Date(until) }] });
const OPEN = { busy: 1, other: 0, free: 3, unavailable: 0 };
const CLOSED = { busy: 1, other: 0, free: 0, unavailable: 3 };

test.each([
  ['that is up', {}, false, OPEN],
  ['with executions of others', { otherLoad: 2 }, false, { ...OPEN, other: 2, free: 1 }],
  ['with more executions than slots', { otherLoad: 5 }, false, { ...OPEN, other: 5, free: 0 }],
  ['that is suspect', { state: 'suspect' }, false, CLOSED],
  ['that is drained', { drained: true }, false, CLOSED],
  ['that is offline', { paused: 'offline' }, false, CLOSED],
  ['with a full disk', { diskFull: true }, false, CLOSED],
  ['that a build has locked', {}, true, CLOSED],
  ['that is kept out', backoff(ALL_JOBS, 2000), false, CLOSED],
  ['that was kept out', backoff(ALL_JOBS, 500), false, OPEN],
  ['that one job is kept off', backoff(7, 2000), false, OPEN],
])('the slots of a controller %s', (_, given, locked, expected) => {
  const controller = { state: 'up', executors: 4, otherLoad: 0, backoffs: [], ...given } as unknown as Controller;
  expect(slotsByUse(controller, { slots: 1, locked }, NOW)).toEqual(expected);
});
