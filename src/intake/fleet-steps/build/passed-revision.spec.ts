import { refOf } from './passed-revision';

it.each([
  ['origin/main', 'refs/heads/main'],
  ['refs/remotes/origin/fix/报告', 'refs/heads/fix/报告'],
  ['origin/tags/v1', 'refs/tags/v1'],
  ['refs/tags/v1', 'refs/tags/v1'],
  ['detached', undefined],
  ['origin/a +b:c', undefined],
])("the git plugin's branch %j is the ref %j", (branch, ref) => expect(refOf(branch)).toBe(ref));
