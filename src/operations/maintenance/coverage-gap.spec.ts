import { needsOf } from '../../fleet/capabilities/needs';
import { coverageGapWithout } from './coverage-gap';

const controller = ({ labels = [], languages = [], tools = {}, ...rest }) => ({
  capabilities: { labels, languages, tools },
  tenants: null,
  sharing: new Set(['team']),
  executors: 2,
  plugins: {},
  inventory: { credentials: {}, installations: [] },
  ...rest,
});

const job = ({ requires = {}, slots = 1, plugins = [], credentials = [] }) => ({
  job: { name: 'app', tenant: 'team' },
  version: {
    policy: { slots, uses: { credentials, installations: [], ignore: [] } },
    facts: { plugins, parameters: [], uses: { credentials: [], installations: [] } },
  },
  needs: needsOf(requires),
});

const tool = (name: string, ...versions: string[]) => ({ tools: { [name]: versions } });
const JOB = 'that can run the job "app"';
const KEYED = { inventory: { credentials: { '': ['key'] }, installations: [] } };
const BOTH = { requires: { labels: 'a && b' } };

it.each<[string, object, object[], object[], string | null]>([
  ['has a like', { labels: ['a'], ...tool('go', '1.20') }, [{ labels: ['a'], ...tool('go', '1.20') }], [{}], null],
  ['alone has a label', { labels: ['a', 'b'] }, [{ labels: ['a'] }], [], 'with the label b'],
  ['alone has a language', { languages: ['go'] }, [{}], [], 'with the language go'],
  ['alone has a JDK', tool('jdk', '8', '17.0.2'), [tool('jdk', '8', '21')], [], 'with jdk 17'],
  ['has another update of a JDK', tool('jdk', '17.0.2'), [tool('jdk', '17.0.9')], [], null],
  ['spells Java 8 otherwise', tool('jdk', '1.8.0_292', 'JDK8'), [tool('jdk', '8')], [], null],
  ['has another patch of a tool', tool('go', 'go1.20.3'), [tool('go', '1.20.9')], [], null],
  ['alone has Go 1.2', tool('go', '1.2'), [tool('go', '1.20')], [], 'with go 1.2'],
  ['has a version with a suffix', tool('maven', '4.0-rc1'), [tool('maven', '4.0.1')], [], null],
  [
    'alone has the patch that a job needs',
    tool('go', '1.20.3'),
    [tool('go', '1.20.1')],
    [{ requires: { tools: { go: '>=1.20.3' } } }],
    JOB,
  ],
  [
    'alone has two labels, and no job needs both',
    { labels: ['a', 'b'] },
    [{ labels: ['a'] }, { labels: ['b'] }],
    [],
    null,
  ],
  [
    'alone has two labels that a job needs',
    { labels: ['a', 'b'] },
    [{ labels: ['a'] }, { labels: ['b'] }],
    [BOTH],
    JOB,
  ],
  ["can't run the job either", {}, [{}], [BOTH], null],
  ["alone serves a job's tenant", {}, [{ tenants: ['other'] }], [{}], JOB],
  ['alone has the slots', { executors: 4 }, [{}], [{ slots: 3 }], JOB],
  ['alone has a plugin', { plugins: { git: '1' } }, [{}], [{ plugins: ['git'] }], JOB],
  ['alone has a credential', KEYED, [{}], [{ credentials: ['key'] }], JOB],
  ['has a credential that another may have', KEYED, [{ inventory: null }], [{ credentials: ['key'] }], null],
])('judges a controller that %s', (_, one, others, jobs, gap) =>
  expect(coverageGapWithout(controller(one), others.map(controller), jobs.map(job))).toBe(
    gap && `is the only one in service ${gap}`,
  ),
);

it("can't do without the last controller", () =>
  expect(coverageGapWithout(controller({}), [], [])).toBe('is the only controller in service'));

it('counts only what a returning controller brings back, where gaps are allowed', () => {
  const [own, other] = [controller({ labels: ['docker', 'rack-a'] }), controller({})];
  expect(coverageGapWithout(own, [other], [], [])).toBeNull();
  expect(coverageGapWithout(own, [other], [], [controller({ labels: ['docker'] })])).toContain('the label docker');
});
