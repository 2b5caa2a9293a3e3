import { isSameProcess } from './identity-calls';

it.each([
  ['s', 'cookie:1', 's', 'cookie:1', true],
  ['s', 'cookie:1', 's', 'cookie:2', false],
  ['s', 'key:1', 's', 'key:2', false],
  ['s', 'key:1', 'other', 'key:1', false],
  ['s', 'cookie:1', 's', 'key:1', true],
  ['s', 'cookie:1', 's', '', true],
  ['s', 'cookie:1', 's', null, true],
  ['s', null, 's', null, true],
  [null, null, null, null, false],
])('the processes %s %s and %s %s are the same: %s', (session, identity, otherSession, otherIdentity, same) => {
  expect(isSameProcess({ session, identity }, { session: otherSession, identity: otherIdentity })).toBe(same);
});
