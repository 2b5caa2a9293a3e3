import fc from 'fast-check';
import { SEEDED } from '../../../test/support/property';
import { InvalidInput } from '../../platform/text/invalid-input';
import { MAX_TREE_DEPTH, parseTree } from './api-tree';

const bound = fc.nat(500);
const range = fc.oneof(
  fc.constant({ text: '', from: 0, to: Infinity }),
  fc.tuple(bound, bound).map(([from, to]) => ({ text: `{${from},${to}}`, from, to })),
  bound.map((from) => ({ text: `{${from},}`, from, to: Infinity })),
  bound.map((to) => ({ text: `{,${to}}`, from: 0, to })),
  bound.map((from) => ({ text: `{${from}}`, from, to: from + 1 })),
);
const name = fc.constantFrom('jobs', 'name', '*', '_class', '__proto__', 'hudson.model.X$Y', '构建');

/** A tree's text, with the tree that it means. */
const list = fc.memo((depth) =>
  fc
    .uniqueArray(fc.tuple(name, depth > 1 ? fc.option(list()) : fc.constant(null), range), {
      minLength: 1,
      maxLength: 3,
      selector: ([key]) => key,
    })
    .map((nodes) => ({
      text: nodes.map(([key, inner, { text }]) => `${key}${inner ? `[${inner.text}]` : ''}${text}`).join(','),
      children: new Map(
        nodes.map(([key, inner, { from, to }]) => [key, { children: inner?.children ?? new Map(), from, to }]),
      ),
    })),
);

describe('a tree', () => {
  it('is read as it was meant, with or without spaces', () => {
    fc.assert(
      fc.property(list(4), ({ text, children }) => {
        expect(parseTree(text).children).toEqual(children);
        expect(parseTree(text.replace(/[[\],]/g, ' $& ')).children).toEqual(children);
      }),
      SEEDED,
    );
  });

  it('is refused with words when any one bracket is missing', () => {
    fc.assert(
      fc.property(list(4), fc.nat(), ({ text }, pick) => {
        const brackets = [...text.matchAll(/[[\]{}]/g)];
        fc.pre(brackets.length > 0);
        const { index } = brackets[pick % brackets.length];
        expect(() => parseTree(text.slice(0, index) + text.slice(index + 1))).toThrow(InvalidInput);
      }),
      SEEDED,
    );
  });

  it.each([
    ['a,', 'needs a name at its end'],
    ['a[]', 'needs a name in place of "]"'],
    ['a{}', 'needs a range in place of "{}"'],
    ['a{-1,2}', 'needs a range'],
    ['a{0,1}[b]', 'needs "," in place of "["'],
  ])('%s is refused', (text, words) => {
    expect(() => parseTree(text)).toThrow(words);
  });

  it('has a limit to its depth', () => {
    const nested = (depth: number) => `${'a['.repeat(depth - 1)}a${']'.repeat(depth - 1)}`;
    expect(parseTree(nested(MAX_TREE_DEPTH)).children.size).toBe(1);
    for (const depth of [MAX_TREE_DEPTH + 1, 5000])
      expect(() => parseTree(nested(depth))).toThrow('limit of 32 levels');
  });

  it('has a limit to its length', () => {
    expect(() => parseTree('a,'.repeat(10_001))).toThrow('limit of 20,000 characters');
  });
});
