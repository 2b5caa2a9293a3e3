import type { Controller } from '../../../fleet/controllers/controller.entity';
import { stillWanted, tooNewFor } from './wanted-plugins';

const plugin = (rest: object) => ({ name: 'git', version: '5.10', requiredCore: null, file: null, ...rest });

it.each([
  [undefined, null, true],
  ['5.9', null, true],
  ['5.9.1', null, true],
  ['5.10', null, false],
  ['5.10.1', null, false],
  ['1254.v3f64639b_11dd', null, false],
  ['5.10-rc1', null, true],
  ['5.10-beta-2', null, true],
  ['5.10-SNAPSHOT (private-1a2b-me)', null, true],
  ['5.10-1', null, false],
  ['5.10', 'a file', false],
  ['5.11', 'a file', true],
])('with %s installed, 5.10 from %s is wanted: %s', (has, file, wanted) =>
  expect(stillWanted([plugin({ file })], has ? { git: has } : {}).length > 0).toBe(wanted),
);

it('wants a plugin whose name every object has', () =>
  expect(stillWanted([plugin({ name: 'constructor' })], {})).toHaveLength(1));

it.each([
  ['2.568.2', '2.568.2', null],
  ['2.568.2', '2.99', null],
  ['2.568.2', null, null],
  [null, '2.600', null],
  ['2.568', '2.568.1', 'runs Jenkins 2.568, and git 5.10 needs 2.568.1'],
  ['2.568.2', '2.1000', 'runs Jenkins 2.568.2, and git 5.10 needs 2.1000'],
])('on Jenkins %s, of a plugin that needs %s, says %s', (version, requiredCore, objection) =>
  expect(tooNewFor({ version } as Controller, [plugin({ requiredCore })])).toBe(objection),
);
