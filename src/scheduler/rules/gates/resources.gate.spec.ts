import { scenario } from '../../../../test/support/scheduling-scenario';
import { planRound } from '../../dispatch/plan-round';
import { gateObjection } from '../placement-rules';

const RESOURCES = ['p1', 'p2'].map((name) => ({ name, labels: ['phone'], reservedBy: null }));
const PHONE = { label: 'phone', quantity: 1 };
const DB = { names: ['db'], quantity: 0 };

/** Each lane is a job of its own, and has its `want`. */
function withLocks(specs, fleet: object[] = [{ executors: 9 }], claims = []) {
  const made = scenario({ fleet, lanes: specs.map((spec, index) => ({ job: `job${index}`, ...spec })) });
  for (const [index, lane] of made.lanes.entries()) Object.assign(lane, { resources: { want: specs[index].want } });
  made.snapshot.withStoredLocks(new Map([['default', { resources: RESOURCES, claims }]])).withBacklog(made.lanes);
  return made;
}

const placedIn = async ({ snapshot, source }) =>
  (await planRound(snapshot, source)).placements.map(
    ({ request, resources }) => `${request.head.id} ${resources.join()}`,
  );

describe('a round', () => {
  it('gives each resource to one build', async () => {
    const lanes = [
      { want: PHONE, builds: [1, 2, 3] },
      { want: DB, builds: [4, 5] },
    ];
    expect(await placedIn(withLocks(lanes))).toEqual(['1 p1', '2 p2', '4 db']);
  });

  it('lets a lock step that waits go first', async () => {
    const step = { job: 'flow', state: 'waiting', attemptStatus: 'running', names: [], request: { wants: [PHONE] } };
    expect(await placedIn(withLocks([{ want: PHONE, builds: [1, 2] }], undefined, [step]))).toEqual(['1 p2']);
  });

  it.each([
    ['is busy', { runs: [{}] }, ['3 p1']],
    ['is down', { state: 'down' }, ['2 db', '3 p1']],
  ])('keeps a lock for an older build, unless nothing could run that: its controller %s', async (_, big, placed) => {
    const lanes = [
      { want: DB, builds: [1], labels: 'big' },
      { want: DB, builds: [2] },
      { want: PHONE, builds: [3] },
    ];
    const made = withLocks(lanes, [{ labels: ['big'], executors: 1, ...big }, { executors: 9 }]);
    expect(await placedIn(made)).toEqual(placed);
  });

  it("doesn't run a build without the resources of a label that none has", () => {
    const { lanes, snapshot } = withLocks([{ want: { label: 'tablet', quantity: 0 } }]);
    expect(gateObjection(lanes[0], snapshot)).toMatchObject({ reason: 'no_resource' });
  });
});
