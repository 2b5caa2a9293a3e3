import fc from 'fast-check';
import { SEEDED } from '../../../../test/support/property';
import { Handover, type HandoverSides } from './handover';
import { filterJobs } from './job-filter';
import { declaredLinksOf, type JobNamePair } from './job-links';

const NAMES = ['a', 'b', 'c', 'd', 'e'];

/** A model of the old side. Before each call, one of its builds starts or ends, as `choices` say. */
function oldSide(links: JobNamePair[], queued: string[], choices: number[]) {
  const [waiting, running, disabled] = [new Set(queued), new Set<string>(), new Set<string>()];
  const [enabled, faults] = [[] as string[], [] as string[]];
  const downstreamOf = (name: string) => links.filter(([up]) => up === name).map(([, down]) => down);
  function step(name = NAMES[choices.pop() ?? NAMES.length]) {
    if (running.delete(name)) {
      for (const next of downstreamOf(name)) {
        if (disabled.has(next)) faults.push(`${name} found ${next} disabled`);
        waiting.add(next);
      }
    } else if (waiting.delete(name)) running.add(name);
  }
  const sides: HandoverSides = {
    async activityOf(names) {
      step();
      return names.map((name) => ({ waiting: waiting.has(name), running: running.has(name) }));
    },
    async disableOnOldSide(name) {
      step();
      if (waiting.has(name)) faults.push(`${name} lost a waiting build`);
      disabled.add(name);
    },
    async enableOnNewSide(name) {
      step();
      if (running.has(name) || !disabled.has(name)) faults.push(`${name} is on both sides`);
      if (!downstreamOf(name).every((next) => enabled.includes(next))) faults.push(`${name} enabled too early`);
      enabled.push(name);
    },
    describeJobError: String,
  };
  return { sides, step, enabled, faults };
}

it('loses no build and cuts no chain, however builds go on meanwhile', async () => {
  const pairs = NAMES.flatMap((up, index) => NAMES.slice(index + 1).map((down): JobNamePair => [up, down]));
  const inputs = [
    fc.subarray(pairs),
    fc.subarray(NAMES),
    fc.array(fc.nat(4), { size: 'medium' }),
    fc.shuffledSubarray(NAMES, { minLength: 5 }),
  ] as const;
  await fc.assert(
    fc.asyncProperty(...inputs, async (links, queued, choices, order) => {
      const { sides, step, enabled, faults } = oldSide(links, queued, choices);
      const handover = new Handover(order, links, sides);
      for (let round = 0; round < 100 && !handover.finished; round++) {
        await handover.advance();
        NAMES.forEach((name) => step(name));
      }
      expect([enabled.toSorted(), faults]).toEqual([NAMES, []]);
    }),
    SEEDED,
  );
});

it('gets through a circle, and past a job that fails', async () => {
  const { sides } = oldSide([], [], []);
  const disableOnOldSide = (name: string) =>
    name === 'b' ? Promise.reject(new Error('refused')) : sides.disableOnOldSide(name);
  const handover = new Handover(
    ['a', 'b', 'c'],
    [
      ['a', 'b'],
      ['b', 'c'],
      ['c', 'a'],
      ['c', 'c'],
    ],
    { ...sides, disableOnOldSide },
  );
  await handover.advance();
  expect(handover.results).toEqual([
    { name: 'a', state: 'done' },
    { name: 'b', state: 'failed', note: 'Error: refused' },
    { name: 'c', state: 'done' },
  ]);
});

it.each([
  [['team'], [], ['Team/app', 'Team/app (old)']],
  [[' /TEAM/ '], ['*(old)'], ['Team/app']],
  [['team*'], [], ['Team/app', 'Team/app (old)', 'team2/app']],
  [['*/app', 'Cafe\u0301'], [], ['Team/app', 'team2/app', 'café']],
  [[], ['team', 'team2'], ['café']],
])('filters by %j without %j', (patterns, exclude, expected) => {
  const jobs = ['Team/app', 'Team/app (old)', 'team2/app', 'café'].map((name) => ({ name }));
  expect(filterJobs(jobs, patterns, { exclude }, 'here').map(({ name }) => name)).toEqual(expected);
});

it('takes a trigger on a branch for a link to its multibranch project', () => {
  const trigger = 'jenkins.triggers.ReverseBuildTrigger';
  const xml = `<project><triggers><${trigger}><upstreamProjects>app/main, gone/main</upstreamProjects></${trigger}></triggers></project>`;
  expect(declaredLinksOf('team/deploy', xml, new Map([['team/app', 'team/App']])).links).toEqual([
    ['team/App', 'team/deploy'],
  ]);
});

it('takes a job whose file is cut short for an enabled one without links', () => {
  expect(declaredLinksOf('odd', '<project><description>', new Map())).toEqual({ links: [], disabled: false });
});
