import fc from 'fast-check';
import { SEEDED } from '../../../test/support/property';
import { InvalidInput } from '../../platform/text/invalid-input';
import { checkRequirement, requirementsOverlap, versionSatisfies } from './tool-version';

describe('tool versions', () => {
  it.each([
    ['go', '1.16.3', '1.16', true],
    ['go', '1.16.3', '1.16.x', true],
    ['go', 'go1.20.1', '1.20', true],
    ['go', '1.20', '1.2', false],
    ['go', '1.2', '1.20', false],
    ['maven', '3.9.6', '>=3.6 <4', true],
    ['maven', '4.0.0-rc-1', '>=3.6 <4', false],
    ['maven', '3.10', '>=3.9, <4', true],
    ['gcc', '4.8.5', '*', true],
    ['gcc', '14', '4', false],
    ['jdk', '1.8.0_292', 'JDK8', true],
    ['jdk', '8', '1.8', true],
    ['jdk', '1.8', '1.8.0_292', true],
    ['jdk', '17.0.2+8', '>=11', true],
    ['jdk', '1.8.0_292', '>=1.8', true],
    ['jdk', '18', '1.8', false],
  ])('%s %s meets %s: %s', (tool, version, requirement, expected) =>
    expect(versionSatisfies(tool, version, requirement)).toBe(expected),
  );

  it.each([
    ['11+', '">=11"'],
    ['3.6-3.9', '">=3.6 <=3.9"'],
  ])('refuse %s with the way to write it', (requirement, cure) =>
    expect(() => checkRequirement('maven', requirement)).toThrow(cure),
  );

  const parts = fc.array(fc.constantFrom(0, 1, 2, 3, 10, 20, 21), { minLength: 3, maxLength: 3 });

  it('match a prefix by whole numbers, and a range by their order', () => {
    fc.assert(
      fc.property(parts, parts, fc.integer({ min: 1, max: 3 }), (have, want, length) => {
        const prefix = want.slice(0, length);
        expect(versionSatisfies('go', have.join('.'), prefix.join('.'))).toBe(
          prefix.every((part, index) => part === have[index]),
        );
        const order = have.map((part, index) => part - want[index]).find(Boolean) ?? 0;
        expect(versionSatisfies('go', have.join('.'), `>=${want.join('.')}`)).toBe(order >= 0);
        expect(requirementsOverlap('go', have.join('.'), `<${want.join('.')}`)).toBe(order < 0);
      }),
      SEEDED,
    );
  });

  it('are matched or refused in words, whatever is typed', () => {
    const outcome = (text: string) => {
      try {
        checkRequirement('jdk', text);
      } catch (error) {
        return error instanceof InvalidInput;
      }
      return typeof versionSatisfies('jdk', '17', text) === 'boolean';
    };
    fc.assert(fc.property(fc.string({ unit: fc.constantFrom(...'018.x*<>= ^~|,-_J') }), outcome), SEEDED);
  });
});
