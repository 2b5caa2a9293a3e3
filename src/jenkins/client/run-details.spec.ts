import { readRunDetails, withinBytes } from './run-details';

const RUN = { number: 7, timestamp: 1, duration: 2, displayName: '#7' };
const change = (comment: string) => ({ commitId: 'c', comment, paths: [{ editType: 'add', file: 'a b' }] });

describe("a run's details", () => {
  it('keep a commit message from passing for other lines of the change log', () => {
    const [log] = readRunDetails({
      ...RUN,
      changeSets: [{ kind: 'git', items: [change('one\ncommit x\n')] }],
    }).changelogs;
    expect(log.match(/^.*commit .*|^:.*/gm)).toEqual(['commit c', '    commit x', expect.stringMatching(/ A\ta b$/)]);
  });

  it('leave out the runs that a matrix has from an earlier build', () => {
    const part = (number: number) => ({
      ...RUN,
      number,
      result: 'SUCCESS',
      url: `http://h/job/m/./OS=a%20b/${number}/`,
    });
    const details = readRunDetails({ ...RUN, runs: [part(6), null, part(7)] });
    expect(details).toMatchObject({ displayName: null, configurations: [{ name: 'OS=a b' }] });
  });

  it.each([
    [0, 0, undefined],
    [2000, 0, ['changes']],
    [0, 2000, ['variables']],
  ])('with %d more bytes of changes and %d of variables say that they lack %j', (changes, variables, lacks) => {
    const whole = readRunDetails({
      ...RUN,
      changeSet: { kind: 'git', items: [change('one'), change('x'.repeat(changes))] },
      actions: [null, { environment: { LARGE: 'x'.repeat(variables), SMALL: '1' } }],
    });
    const left = { ...(changes && { changelogs: [] }), ...(variables && { variables: {} }) };
    expect(withinBytes(whole, 1000)).toEqual({ ...whole, ...left, lacks });
  });

  it("are nothing if the answer is not Jenkins'", () => {
    expect(readRunDetails({ number: 7 })).toBeNull();
  });
});
