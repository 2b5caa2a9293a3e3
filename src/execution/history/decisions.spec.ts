import { historyWindow } from '../../builds/history/history-window';
import type { RunDetails } from '../../jenkins/client/run-details';
import type { HistoryEntry } from './history-entry';
import { withoutSecrets } from './history-recorder';
import { neighboursOf } from './history-refresher';
import type { Found } from './history-route';
import { discardedBefore, planHistory } from './plan-history';
import { type KnownBuild, runCauseOf } from './run-causes';

describe('the builds that a build is shown', () => {
  const RESULTS = { s: 'SUCCESS', f: 'FAILURE', u: 'UNSTABLE', r: null } as const;
  const from = (count: number) => Array.from({ length: count }, (_, index) => index);
  it.each([
    ['all of a few', 'rfs', from(3)],
    ['the last twenty', 's'.repeat(30), from(20)],
    ['all since the last success', `${'f'.repeat(30)}ss`, from(31)],
    ['a hundred at most, and the last success', `${'f'.repeat(120)}ss`, [...from(100), 120]],
    ['the last of each result', `${'s'.repeat(25)}ffuu`, [...from(20), 25, 27]],
  ])('are %s', (_, results, expected) => {
    const earlier = results.split('').map((letter, index) => ({ index, result: RESULTS[letter] }));
    expect(historyWindow(earlier).map(({ index }) => index)).toEqual(expected);
  });

  it.each([
    [-1, 'fffff', []],
    [2, 'sssss', [2, 3, 4]],
    [1, 'ffurusfs', [1, 4, 6, 7]],
  ])('leave out what a discarder that keeps %d would have deleted of %s', (keeps, results, expected) => {
    const entries = results.split('').map((letter, index) => ({ number: 50 - index, result: RESULTS[letter] }));
    const numbers = discardedBefore(51, [{ number: 51, result: null }, ...entries] as HistoryEntry[], keeps);
    expect([...numbers].map((number) => 50 - number)).toEqual(expected);
  });

  it('include the next one while it runs, once that has begun', () => {
    const builds = [9, 8, 7, 6, 5].map((id) => ({ id, status: id === 7 ? 'starting' : 'running' }) as const);
    expect(neighboursOf([6], builds)).toEqual([8, 5]);
  });
});

describe("the plan for a copy's number 7", () => {
  const ENDED: HistoryEntry = { number: 7, buildId: 1, marker: 'm', state: 'ended', version: 'v', result: 'SUCCESS' };
  const [RUNNING, QUEUED] = (['running', 'queued'] as const).map((state) => ({ ...ENDED, state }));
  const SOURCE: HistoryEntry = { ...ENDED, buildId: undefined, sourceRecordId: 1, marker: null };
  const stub = (version: string, intact = true): Found => ({ kind: 'stub', number: 7, version, intact });
  const run = (marker: string | null, state = 'ended') => ({ kind: 'run', number: 7, marker, state }) as Found;

  it.each<[string, Found | null, HistoryEntry | null, string, { open?: string; ownUpTo?: number }?]>([
    ['nothing there', null, ENDED, 'write'],
    ['a stub that is right', stub('v'), ENDED, ''],
    ['an outdated stub', stub('old'), ENDED, 'write'],
    ['a stub that a restart has ended', stub('v', false), RUNNING, 'write'],
    ['the stub of a deleted build', stub('v'), null, 'drop'],
    ['the stub of a build that waits to run again', stub('old'), QUEUED, 'write'],
    ['that, beside a build that might wait for it', stub('old'), QUEUED, 'drop', { open: 'other' }],
    ["the build's own run", run('m'), ENDED, 'settle'],
    ['that, before its result is read', run('m'), RUNNING, ''],
    ['a run that is about to begin', run('m', 'announced'), RUNNING, ''],
    ['a run that never began', run('earlier', 'announced'), RUNNING, 'write'],
    ['an attempt that has yet to be announced', null, RUNNING, '', { open: 'm' }],
    ["a lost attempt's run", run('earlier'), ENDED, 'write aside'],
    ['a run by hand', run(null), null, 'aside'],
    ['that, while it runs', run(null, 'running'), ENDED, 'busy'],
    ["another build's run, before its result is read", run('other'), ENDED, 'busy', { open: 'other' }],
    ["an adopted job's own run", run(null), SOURCE, 'settle', { ownUpTo: 7 }],
    ["that, under the number of a build of the fleet's", run(null), ENDED, 'write aside', { ownUpTo: Infinity }],
    ["a trial's run under the source's number", run('m'), SOURCE, 'write aside'],
  ])('with %s', (_, found, entry, expected, ...[{ open, ownUpTo = 0 } = {}]) => {
    const plan = planHistory({
      found: found ? [found] : [],
      wanted: new Map(entry ? [[7, entry]] : []),
      others: [],
      openMarkers: new Set(open ? [open] : []),
      ownUpTo,
    });
    const steps = Object.entries(plan).flatMap(([step, items]) => (Object.keys(items).length > 0 ? step : []));
    expect(steps.join(' ')).toBe(expected);
  });
});

describe("a run's cause", () => {
  const build = (cause: object, { kind = 'pipeline', pushes = false, rebuildOf = null } = {}) => {
    const triggers = { own: { pushes }, inline: {}, tracked: {} };
    const row = { id: 1, job: 'a/b c', cause: JSON.stringify(cause), rebuildOf, submittedBy: 'team/alice' };
    return { ...row, facts: { kind, triggers } } as unknown as KnownBuild;
  };
  const [push, link] = [
    { provider: 'GitHub', pusher: 'bob' },
    { id: 1, job: 'old name', number: 4 },
  ];
  const up = { type: 'upstream', job: 'a/b c', number: 4, path: 'job/a/job/b%20c/', causes: [{ type: 'timer' }] };

  it.each([
    [build({}), { type: 'user', name: 'alice' }],
    [build({ push }), { type: 'push' }],
    [build({ push }, { pushes: true }), { type: 'push', gitHubUser: 'bob' }],
    [build({ push }, { rebuildOf: 3 }), { type: 'user', name: 'alice' }],
    [build({ remote: { address: 'h', note: 'jsched-1' } }), { type: 'remote', address: 'h', note: ' jsched-1' }],
    [build({ upstream: link }), { ...up, byStep: false }],
    [build({ parent: link }), { ...up, byStep: true }],
    [build({ parent: link }), { ...up, byStep: false }, 'freestyle'],
  ])('is right in case %#', (given, expected, ...[kind = 'pipeline']) => {
    expect(runCauseOf(given, new Map([[1, build({ tick: 'now' }, { kind })]]))).toEqual(expected);
  });
});

it('keeps secrets out of what later builds see', () => {
  const details = { displayName: null, description: 'with pw', variables: { URL: 'u:pw@h', V: '1' } } as unknown;
  const { description, variables } = withoutSecrets(details as RunDetails, ['', 'pw']);
  expect([description, variables]).toEqual([expect.stringMatching(/^with \*+$/), { V: '1' }]);
});
