import fc from 'fast-check';
import { SEEDED } from '../../../test/support/property';
import { InvalidInput } from '../../platform/text/invalid-input';
import { matchesLabels, parseLabelExpression } from './label-expression';

const matches = (text: string, ...labels: string[]) => matchesLabels(parseLabelExpression(text), labels);

describe('label expressions', () => {
  it.each([
    ['docker && !arm', ['docker'], true],
    ['docker && !arm', ['docker', 'arm'], false],
    ['a || b && c', ['a'], true],
    ['(a || b) && c', ['a'], false],
    ['!a && b', [], false],
    ['a->b', ['a'], false],
    ['a->b', [], true],
    ['a<->b', [], true],
    ['x86-64', ['x86-64'], true],
    ['"jdk (17)" && 构建', ['jdk (17)', '构建'], true],
    ['Docker', ['docker'], false],
  ])('%s on %j is %s', (text, labels, expected) => expect(matches(text, ...labels)).toBe(expected));

  it.each([
    ['a b', 'where && or || should be'],
    ['a &&', 'ends where a label should be'],
    ['(a', '")"'],
    ['a | b', 'write ||'],
    [`${'!'.repeat(33)}a`, '32 levels'],
  ])('refuses %s', (text, words) => expect(() => parseLabelExpression(text)).toThrow(words));

  it('agree with a direct evaluation', () => {
    const OPERATORS = {
      '&&': (a, b) => a && b,
      '||': (a, b) => a || b,
      '->': (a, b) => !a || b,
      '<->': (a, b) => a === b,
    };
    const names = ['a', 'b-1', 'c d', '构'];
    const { tree } = fc.letrec<{ tree: { text: string; holds: (labels: string[]) => boolean } }>((tie) => ({
      tree: fc.oneof(
        { maxDepth: 5 },
        fc
          .constantFrom(...names)
          .map((name) => ({ text: name.includes(' ') ? `"${name}"` : name, holds: (labels) => labels.includes(name) })),
        tie('tree').map((it) => ({ text: `!${it.text}`, holds: (labels) => !it.holds(labels) })),
        fc
          .tuple(tie('tree'), fc.constantFrom(...Object.keys(OPERATORS)), tie('tree'), fc.constantFrom('', ' ', '\t'))
          .map(([a, op, b, gap]) => ({
            text: `(${a.text}${gap}${op}${gap}${b.text})`,
            holds: (labels) => OPERATORS[op](a.holds(labels), b.holds(labels)),
          })),
      ),
    }));
    fc.assert(
      fc.property(tree, fc.subarray(names), ({ text, holds }, labels) => matches(text, ...labels) === holds(labels)),
      SEEDED,
    );
  });

  it('parse or are refused in words, whatever is typed', () => {
    const outcome = (text: string) => {
      try {
        return typeof matches(text) === 'boolean';
      } catch (error) {
        return error instanceof InvalidInput;
      }
    };
    fc.assert(fc.property(fc.string({ unit: fc.constantFrom(...'ab &|!()<->"\'\\') }), outcome), SEEDED);
  });
});
