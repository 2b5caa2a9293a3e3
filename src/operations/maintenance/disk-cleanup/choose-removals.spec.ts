import { chooseRemovals } from './choose-removals';

const COPY = {
  name: 'team/app',
  jobId: 1,
  busy: false,
  idleMs: 99_999,
  hasWorkspace: true,
  hasExecutions: true,
  hasOld: false,
  hasOldBesideLastSuccess: false,
};
const SHORT = { shortOfSpace: true };
const DELETED = { job: { deleted: true } };
const RENAMED = { job: { name: 'team/new' } };
const WARM_UP = { name: 'team/jsched-warm-up-1' };
const OLD = { hasOld: true, hasOldBesideLastSuccess: true };

function choose(copies: object[], { job = {}, ...rest }: { job?: object } = {}) {
  const jobs = new Map([[1, { name: 'team/app', deleted: false, ...job }]]);
  const context = { jobs, activeJobIds: new Set<number>(), keepWorkspaces: 100, shortOfSpace: false, ...rest };
  return chooseRemovals(
    copies.map((copy) => ({ ...COPY, ...copy })),
    context,
  );
}

it.each<[string, object, object, string[]]>([
  ['a workspace just short of the age', {}, {}, []],
  ['a workspace at the age', { idleMs: 100_000 }, {}, ['workspace']],
  ['an old workspace that is kept for ever', { idleMs: 1e12 }, { keepWorkspaces: 'never' }, []],
  ['any workspace while space is short', { idleMs: 0 }, { ...SHORT, keepWorkspaces: 'never' }, ['workspace']],
  ['a copy without a workspace while space is short', { hasWorkspace: false }, SHORT, []],
  ['a copy that is building', { busy: true, ...OLD }, { ...SHORT, ...DELETED }, []],
  ['a copy that an attempt is about to use', OLD, { ...SHORT, ...DELETED, activeJobIds: new Set([1]) }, []],
  ['the copy of a job that the database does not know', { jobId: 2, ...OLD }, SHORT, []],
  ['the copy of a deleted job', OLD, DELETED, ['copy']],
  ['a renamed job with executions', {}, RENAMED, ['workspace']],
  ['a renamed job whose last success is old', { hasOld: true }, RENAMED, ['workspace', 'executions']],
  ['a renamed job with nothing left', { hasExecutions: false }, RENAMED, ['copy']],
  ['a job whose name changed only its case', {}, { job: { name: 'Team/APP' } }, []],
  ['a job whose last success alone is old', { hasOld: true }, {}, []],
  ['a job with old executions while space is short', OLD, SHORT, ['executions', 'workspace']],
  ['an adopted job with old executions', { adopted: true, ...OLD }, {}, []],
  ['an adopted job that was deleted here', { adopted: true, ...OLD }, DELETED, []],
  ['an adopted job that was renamed here', { adopted: true, hasExecutions: false }, RENAMED, []],
  ['an adopted job while space is short', { adopted: true, ...OLD }, SHORT, ['workspace']],
  ['a warm-up that still has the checkout', { ...WARM_UP, ...OLD }, {}, []],
  ['the same while space is short', WARM_UP, SHORT, ['workspace']],
  ['a warm-up whose job has taken the checkout over', { ...WARM_UP, hasWorkspace: false }, {}, ['copy']],
  ['a warm-up whose job left the folder', WARM_UP, { job: { name: 'app' } }, ['copy']],
])('removes of %s', (_, copy, context, expected) =>
  expect(choose([copy], context).map(({ what }) => what)).toEqual(expected),
);

it('spares the last success, and has a workspace forgotten, only under the current name', () => {
  const copy = { ...OLD, idleMs: 1e6 };
  expect([choose([copy]), choose([copy], RENAMED)]).toMatchObject([
    [{ current: true }, { spareLastSuccess: true, current: false }],
    [{ current: false }, { spareLastSuccess: false }],
  ]);
});

it('takes what is of no use first, and then the least recently used', () => {
  const idle = { young: 1, useless: 0, old: 300, middle: 20 };
  const names = Object.keys(idle);
  const jobs = new Map(names.map((name, id) => [id, { name, deleted: name === 'useless' }]));
  const copies = names.map((name, jobId) => ({ name, jobId, idleMs: idle[name] }));
  const removals = choose(copies, { ...SHORT, jobs } as object);
  expect(removals.map(({ name, onlyForSpace = false }) => [name, onlyForSpace])).toEqual([
    ['useless', false],
    ['old', true],
    ['middle', true],
    ['young', true],
  ]);
});
