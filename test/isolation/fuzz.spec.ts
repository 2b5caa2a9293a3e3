import fc from 'fast-check';
import { SEEDED } from '../support/property';
import parsersOf from './parsers.cjs';

describe.each(parsersOf((path) => require(`../../src/${path}`)))('the parser of $name reads or refuses', (parser) => {
  const survives = (text: string) => expect(() => parser.read(text)).not.toThrow();

  it('any mix of its syntax', () => fc.assert(fc.property(parser.text, survives), SEEDED));

  it('a long repetition', () =>
    fc.assert(
      fc.property(parser.growing, (textOf) => survives(textOf(Math.min(parser.longest, 30_000) - 20))),
      { ...SEEDED, numRuns: 25 },
    ));
});
