import { namePatternOf } from './name-pattern';

it.each([
  ['app', ['app'], ['apps', 'App', 'team/app']],
  ['^team/.*$', ['team/', 'team/app'], ['my-team/app']],
  ['.*deploy.*1.*prod', ['deploy1prod', 'a-deploy-deploy-21-prod-prod'], ['deploy-prod-1', 'deploy1prod-']],
  ['app-.+', ['app-1'], ['app-']],
  ['v\\d\\.[0-9a-z]|db', ['v1.x', 'db'], ['v1-x', 'v1.xdb']],
])('%s', (pattern, matching, others) =>
  expect([...matching, ...others].filter(namePatternOf(pattern))).toEqual(matching),
);

it.each(['(a|b)-c', 'a*', '*', 'a\\.*', 'a\\|b', 'a{2}', '.*?a', '[z-a]', '\\1', 'x'.repeat(501)])(
  "can't apply %s",
  (pattern) => expect(namePatternOf(pattern)).toBeNull(),
);

it('ends for a pattern that a backtracking search would never get through', () =>
  expect(namePatternOf(`${'.*a'.repeat(100)}.*b`)('a'.repeat(255))).toBe(false));
