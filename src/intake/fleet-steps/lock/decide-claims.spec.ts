import fc from 'fast-check';
import { SEEDED } from '../../../../test/support/property';
import {
  type Forgotten,
  forgottenOf,
  grantedState,
  keysInMarker,
  markerEndingFor,
} from '../../../scheduler/locks/forgotten-locks';
import { LockTable } from '../../../scheduler/locks/lock-table';
import { decideClaims } from './decide-claims';
import { lockArgs, requestOf } from './lock-args';

const RESOURCES = Object.entries({ a: ['x'], b: ['x', 'y'], c: ['x', 'y'], d: ['z'] }).map(([name, labels]) => ({
  name,
  labels,
  reservedBy: name === 'd' ? 'Ana' : null,
}));
const [RESTORED_AT, NOW] = [1000, 100_000];

const read = (args: object) => requestOf(lockArgs.parse(args));

function claimOf(id: number, args: object, rest = {}) {
  const fate = { attemptStatus: 'running', controllerState: 'up', controller: 'one' };
  const times = { createdAt: new Date(NOW - 5000), grantedAt: new Date(NOW) };
  const state = { state: 'waiting', names: [], told: null, heard: true };
  return {
    id,
    questionId: id,
    buildId: id,
    job: 'app',
    tenant: 'web',
    request: read(args),
    ...fate,
    ...times,
    ...state,
    ...rest,
  };
}

function decide(claims, random?: () => number, forgotten?: Forgotten) {
  const table = LockTable.of({ resources: RESOURCES, claims, forgotten });
  const questions = new Map<number, never>(claims.map((it) => [it.id, it]));
  return { table, changes: decideClaims(table, claims, questions, { now: NOW, restoredAt: RESTORED_AT, random }) };
}

const A = { resource: 'a' };
const holds = (...names: string[]) => ({ state: 'held', names });
const ASKED = { state: 'asked' };
const TOLD_A = { state: 'asked', told: grantedState('web', ['a']) };

describe('the decision', () => {
  it.each<[string, [object, object?][], string[]]>([
    ['gives the oldest its turn', [[A], [A]], ['1 held a']],
    ['goes by priority first', [[A], [{ ...A, priority: 1 }], [{ ...A, priority: 1 }]], ['2 held a']],
    ['puts inversePrecedence in front', [[A], [{ ...A, inversePrecedence: true }]], ['2 held a']],
    ['lets a new step pass none that waits', [[A], [{ ...A, priority: 9 }, ASKED]], ['1 held a', '2 waiting']],
    [
      'passes one that wants more than is free',
      [[A, holds('a')], [{ label: 'x' }], [{ label: 'x', quantity: 1 }]],
      ['3 held b'],
    ],
    ['reads label expressions', [[{ label: 'x && !y' }], [{ label: 'x' }]], ['1 held a']],
    ['takes all or nothing', [[A, holds('a')], [{ resource: 'e', extra: [A] }]], []],
    [
      'counts a named resource towards a label',
      [[{ resource: 'c', extra: [{ label: 'x', quantity: '1' }] }]],
      ['1 held c'],
    ],
    ['keeps a reserved resource', [[{ resource: 'd', skipIfLocked: true }, ASKED]], ['1 skipped']],
    ['times out', [[A, holds('a')], [{ ...A, timeoutForAllocateResource: 5, timeoutUnit: 'seconds' }]], ['2 failed']],
    ['keeps the lock of a lost holder', [[A, { ...holds('a'), attemptStatus: 'lost' }], [A]], []],
    ['passes over a lost waiter', [[A, { attemptStatus: 'lost' }], [A]], ['2 held a']],
    ['passes over a waiter whose controller is down', [[A, { controllerState: 'down' }], [A]], ['2 held a']],
    ['keeps the turn of a waiter that is silent', [[A, { heard: false }], [A]], []],
    ['passes over one that has been silent for long', [[A, { heard: false, silent: true }], [A]], ['2 held a']],
    ['readmits a forgotten holder before all others', [[A], [A, TOLD_A]], ['2 held a']],
    [
      'fails one whose lock has gone to another',
      [
        [A, holds('a')],
        [A, TOLD_A],
      ],
      ['2 failed'],
    ],
    [
      'fails the second of two',
      [
        [A, TOLD_A],
        [A, TOLD_A],
      ],
      ['1 held a', '2 failed'],
    ],
    [
      'prefers it to a holder from before the restore',
      [
        [A, { ...holds('a'), grantedAt: new Date(1) }],
        [A, TOLD_A],
      ],
      ['1 revoked', '2 held a'],
    ],
    ['fails one whose resource is unknown', [[{ label: 'y' }, TOLD_A]], ['1 failed']],
  ])('%s', (_, claims, expected) => {
    const { changes } = decide(claims.map(([args, rest], index) => claimOf(index + 1, args, rest)));
    expect(changes.map((it) => `${it.claim.id} ${it.state} ${'names' in it ? it.names.join() : ''}`.trim())).toEqual(
      expected,
    );
  });

  const placedWith = (tenant: string, ...names: string[]) => ({
    forgottenLocks: keysInMarker(`jsched-1f-7-1-2e${markerEndingFor(tenant, names)}`).map((key) => [key, 'x']),
  });
  it.each<[string, object, string[]]>([
    ['a controller is unheard', { forgottenLocks: 'unheard', tenants: ['web'] }, ['held']],
    ["another tenant's is", { forgottenLocks: 'unheard', tenants: ['ops'] }, ['held', 'held', 'held']],
    ['a forgotten build has one lock', placedWith('web', 'b'), ['held', 'skipped', 'held']],
    ['it has more than its marker can name', placedWith('web', ...'fghij'), ['held', 'skipped', 'waiting']],
    ["it is another tenant's", placedWith('ops', 'b'), ['held', 'held', 'held']],
  ])('after a restore, when %s', (_, controller, expected) => {
    const claims = [
      claimOf(1, A, TOLD_A),
      claimOf(2, { resource: 'b', skipIfLocked: true }, ASKED),
      claimOf(3, { resource: 'c' }, ASKED),
    ];
    const { changes } = decide(claims, undefined, forgottenOf([{ name: 'one', ...controller } as never], 'web'));
    expect(changes.map(({ state }) => state)).toEqual(expected);
  });

  it('takes any free resource with the random strategy', () => {
    const claim = claimOf(1, { label: 'x', quantity: 2, resourceSelectStrategy: 'random' });
    expect(decide([claim], () => 0.9).changes).toMatchObject([{ names: ['c', 'b'] }]);
  });

  it.each([
    [A, {}, 'awaiting_lock', 'the lock "a" is held by build 1 of "app"'],
    [{ label: 'x' }, {}, 'awaiting_lock', 'it needs 3 resources with the label "x", and "a" is held by build 1'],
    [{ label: 'z' }, {}, 'awaiting_lock', '"d" is reserved by Ana'],
    [{ label: 'y', quantity: 3 }, {}, 'no_resource', 'and there are 2. Define more'],
    [A, { controllerState: 'down' }, 'lock_stuck', 'may still run on "one". Bring that controller back or remove it'],
  ])('says why %j waits', (args, fate, reason, words) => {
    const { table } = decide([claimOf(1, A, { ...holds('a'), ...fate })]);
    expect(table.obstacleTo(read(args).wants)).toEqual({ reason, message: expect.stringContaining(words) });
  });

  it.each([
    [{ resource: ' ' }, 'Either resource label or resource name must be specified.'],
    [{ ...A, extra: [{ ...A, label: 'x' }] }, 'cannot be specified simultaneously'],
    [{ ...A, priority: 1, inversePrecedence: true }, 'is not compatible'],
    [{ ...A, resourceSelectStrategy: 'best' }, 'The strategy "best" is not supported'],
    [{ ...A, timeoutUnit: 'weeks' }, 'Invalid timeoutUnit: weeks'],
    [{ ...A, extra: [{ ...A, variable: 'V' }] }, 'Unrecognized key'],
    [{ resource: 'a\nb' }, 'must be one line'],
  ])('refuses %j', (args, words) => {
    expect(() => read(args)).toThrow(words);
  });
});

/** The plugin's own algorithm, for steps with one want: a queue that it keeps in order, and scans at each release. */
class OneJenkins {
  readonly holders = new Map<string, number>();
  private queue = [];

  ask(step) {
    if (this.tryToLock(step) || step.skipIfLocked) return;
    let index = step.inversePrecedence ? 0 : this.queue.length;
    while (index > 0 && (this.queue[index - 1].priority ?? 0) < (step.priority ?? 0)) index--;
    this.queue.splice(index, 0, step);
  }

  end(id: number) {
    for (const [name, holder] of this.holders) if (holder === id) this.holders.delete(name);
    this.queue = this.queue.filter((step) => step.id !== id && !this.tryToLock(step));
  }

  private tryToLock({ id, resource, label, quantity }) {
    const all = label ? RESOURCES.filter(({ labels }) => labels.includes(label)).map(({ name }) => name) : [resource];
    const free = all.filter((name) => !this.holders.has(name)).slice(0, quantity || all.length);
    if (free.length < (quantity || all.length)) return false;
    for (const name of free) this.holders.set(name, id);
    return true;
  }
}

/** Decides, and stores the changes as the step does. */
function settle(claims) {
  for (const { claim, ...change } of decide(claims).changes) Object.assign(claim, change);
  const held = claims.flatMap(({ id, names }) => names.map((name) => [name, id]));
  expect(new Map(held).size).toBe(held.length);
  return new Map(held);
}

describe('any story of steps', () => {
  const want = fc.oneof(
    fc.record({ resource: fc.constantFrom('a', 'b', 'e') }),
    fc.record({ label: fc.constantFrom('x', 'y'), quantity: fc.nat(2) }),
  );
  const ask = (options: object) =>
    fc.tuple(want, fc.record(options, { requiredKeys: [] })).map(([a, b]) => ({ ...a, ...b }));
  const story = (...events: fc.Arbitrary<object | number>[]) =>
    fc.array(fc.oneof(...events), { maxLength: 40, size: 'max' });

  it.each([
    ['priorities', { priority: fc.integer({ min: -1, max: 2 }), skipIfLocked: fc.boolean() }],
    ['inversePrecedence', { inversePrecedence: fc.boolean() }],
  ])('with %s has the holders that one Jenkins has, so none starves that would not starve there', (_, options) => {
    const property = fc.property(story(ask(options), ask(options), fc.nat()), (events) => {
      const [jenkins, claims] = [new OneJenkins(), []];
      for (const [id, event] of events.entries()) {
        if (typeof event === 'object') {
          claims.push(claimOf(id, event, ASKED));
          jenkins.ask({ id, ...event });
        } else if (claims.length > 0) jenkins.end(claims.splice(event % claims.length, 1)[0].id);
        expect(settle(claims)).toEqual(jenkins.holders);
      }
    });
    fc.assert(property, { ...SEEDED, numRuns: 100 });
  });

  it('never has two holders, grants nothing to the lost, and gives everyone a turn once the holders end', () => {
    const fate = fc.record({
      of: fc.nat(),
      change: fc.constantFrom(
        { attemptStatus: 'lost', heard: false },
        { controllerState: 'down', heard: false },
        { heard: false },
        { controllerState: 'up' },
      ),
    });
    const forgotten = fc.constant({ forgotten: true });
    const step = ask({ extra: fc.array(want, { maxLength: 2 }), priority: fc.nat(2) });
    const property = fc.property(story(step, step, fc.nat(), fate, forgotten), (events) => {
      let claims = [];
      for (const [id, event] of (events as unknown[]).entries()) {
        if (typeof event === 'number') claims.splice(event % claims.length, 1);
        else if (event.change) Object.assign(claims[event.of % claims.length] ?? {}, event.change);
        else claims.push(event.forgotten ? claimOf(id, A, TOLD_A) : claimOf(id, event, ASKED));
        const silent = claims.filter(({ heard, names }) => !heard && names.length === 0);
        settle(claims);
        expect(silent.flatMap(({ names }) => names)).toEqual([]);
      }
      for (const claim of claims)
        Object.assign(claim, { controllerState: 'up', heard: claim.attemptStatus !== 'lost' });
      for (let rounds = claims.length; rounds >= 0; rounds--) {
        claims = claims.filter(({ state }) => state === 'asked' || state === 'waiting');
        settle(claims);
      }
      expect(claims.filter(({ attemptStatus }) => attemptStatus !== 'lost')).toEqual([]);
    });
    fc.assert(property, { ...SEEDED, numRuns: 100 });
  });
});
