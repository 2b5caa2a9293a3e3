import { readRunDetails } from './run-details';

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

  it('leave out whole what is too large, and the runs that a matrix has from an earlier build', () => {
    const large = 'x'.repeat(300_000);
    const part = (number: number) => ({
      ...RUN,
      number,
      result: 'SUCCESS',
      url: `http://h/job/m/./OS=a%20b/${number}/`,
    });
    const details = readRunDetails({
      ...RUN,
      changeSet: { kind: 'git', items: [change(large)] },
      actions: [null, { environment: { LARGE: large, SMALL: '1' } }],
      runs: [part(6), null, part(7)],
    });
    expect(details).toMatchObject({ displayName: null, changelogs: [], configurations: [{ name: 'OS=a b' }] });
    expect(details.variables).toEqual({ SMALL: '1' });
  });

  it("are nothing if the answer is not Jenkins'", () => {
    expect(readRunDetails({ number: 7 })).toBeNull();
  });
});
