import { overtakes, refuserOf } from './milestone-order';

const at = (ordinal: number, number = 2) => ({ number, ordinal, ended: false });
const endedAt = (ordinal: number, number = 2) => ({ number, ordinal, ended: true });

it.each([
  [at(0), null, true],
  [at(2), 1, true],
  [at(2), 2, false],
  [at(2), 3, false],
  [endedAt(2), 2, true],
  [endedAt(2), 3, false],
])('a build with %j supersedes an older one at %s: %s', (newer, position, expected) =>
  expect(overtakes(newer, position)).toBe(expected),
);

it.each([
  ['no newer build has reached any', null, 0, [], undefined],
  ['a newer build has come as far as it has', 1, 2, [at(1)], undefined],
  ['a newer build has ended further back', 2, 3, [endedAt(1)], undefined],
  ['a newer build has passed this one', 1, 2, [at(2)], 2],
  ['a newer build has ended where it stands', 1, 2, [endedAt(1)], 2],
  ['a newer build has passed one that lies between', 1, 10, [at(5)], 2],
  ['it is a rerun', null, 1, [endedAt(1)], 2],
  ['several have passed', 1, 2, [at(2, 4), at(1, 5), at(3, 3)], 4],
])('who refuses a build when %s', (_, position, ordinal, newer, expected) =>
  expect(refuserOf(position, ordinal, newer)).toBe(expected),
);
