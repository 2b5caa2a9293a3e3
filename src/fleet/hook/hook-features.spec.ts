import { featuresOf, type HookedController } from './hook-features';

const PLAIN = { session: 'now', loadHook: true, fleetLoadsHook: true, installedHook: null, loadedHook: null };
const runs = { session: 'now', parts: { timers: null } };
const fails = { session: 'now', parts: { timers: 'no such class' } };
const refused = (closed: boolean) => ({ session: 'now', failure: { cause: 'HTTP 403', closed } });

it.each<[string, Partial<HookedController>, string, RegExp?]>([
  ['nothing was tried yet', {}, 'pending'],
  ['it was loaded', { loadedHook: runs }, 'present'],
  ['it was loaded into an earlier process', { loadedHook: { ...runs, session: 'before' } }, 'pending'],
  ['it failed to start', { loadedHook: fails }, 'missing', /no such class.*Jenkins log/],
  ['it failed in place of an installed one', { installedHook: runs, loadedHook: fails }, 'missing'],
  ['the console is closed', { loadedHook: refused(true) }, 'missing', /HTTP 403.*Overall\/Administer/],
  ['the script failed', { loadedHook: refused(false) }, 'missing', /script console works/],
  ['it is installed behind a closed console', { installedHook: runs, loadedHook: refused(true) }, 'present'],
  ["the first release's hook is installed", { installedHook: { session: 'now' }, loadHook: false }, 'present'],
  ['an earlier process had it installed', { installedHook: { session: 'before' }, loadHook: false }, 'missing'],
  ['the controller forbids loading', { loadHook: false }, 'missing', /controllers register NAME --load-hook yes/],
  ['the fleet forbids loading', { fleetLoadsHook: false }, 'missing', /fleet save --load-hook yes/],
])('a feature, where %s', (_, given, state, words = /./) => {
  const feature = featuresOf({ ...PLAIN, ...given }).find(({ name }) => name === 'timers');
  expect(feature.state).toBe(state);
  expect(`${feature.problem} ${feature.cure}`).toMatch(words);
});

it.each([
  [{}, 'optional'],
  [{ 'workflow-job': '1' }, 'missing'],
  [null, 'missing'],
])('a part for Pipelines that fails among the plugins %j is %s', (plugins, state) => {
  const loadedHook = { session: 'now', parts: { steps: 'no such class' } };
  expect(featuresOf({ ...PLAIN, loadedHook, plugins }).find(({ name }) => name === 'steps').state).toBe(state);
});
