import { git, typedParameters } from '../../../test/support/job-xml';
import { rerunPinValues } from '../job-xml/copy/git-pin';
import { parseXml } from '../job-xml/dom/xml';
import { checkoutsIn, ownCheckout } from './checkouts';
import { HOOK_LIBRARY } from './hook-parts';

const [APP, LIB] = ['https://git.example.com/app.git', 'https://git.example.com/lib.git'];
const checkout = (SHA1: string, url: string, name = 'refs/remotes/origin/main') => ({
  lastBuiltRevision: { SHA1, branch: [{ name, SHA1 }] },
  remoteUrls: [url],
});
const LIBRARY = { libraries: [{ version: 'main' }] };
const OF_APP = [{ remotes: [{ name: 'origin', url: 'git@git.example.com:App' }], branches: ['*/main'], own: true }];

describe("the job's own checkout", () => {
  it.each([
    ['before a library', 'own', OF_APP, [checkout('own', APP), LIBRARY, checkout('lib', LIB, 'main')]],
    ['after a library', 'own', OF_APP, [LIBRARY, checkout('lib', LIB), checkout('own', APP)]],
    [
      'beside a library in the same repository',
      'own',
      OF_APP,
      [LIBRARY, checkout('lib', APP, 'main'), checkout('own', APP)],
    ],
    ['beside another of its branches', 'own', OF_APP, [checkout('own', APP), checkout('pages', APP, 'origin/pages')]],
    ['that is newer than the Jenkinsfile', 'own', OF_APP, [checkout('old', APP), checkout('own', APP)]],
    ['with a variable in its URL', 'own', OF_APP, [checkout('own', '${URL}'), checkout('other', LIB)]],
    ['of a script that names none plainly', 'own', [], [LIBRARY, checkout('lib', LIB), checkout('own', APP)]],
    ['before a library that a step loads', 'own', [], [checkout('own', APP), LIBRARY, checkout('lib', LIB, 'main')]],
    [
      "beside the hook's library",
      'own',
      [],
      [{ libraries: [HOOK_LIBRARY] }, checkout('own', APP), checkout('lib', LIB)],
    ],
    ['that has yet to happen', undefined, OF_APP, [LIBRARY, checkout('lib', LIB)]],
    ['of a script that only loads a library', undefined, [], [LIBRARY, checkout('lib', LIB)]],
  ])('is found %s', (_, commit, sources, actions) => {
    expect(ownCheckout(checkoutsIn(actions), sources)?.commit).toBe(commit);
  });

  it('has no branch if the run made the commit itself, by a merge', () => {
    const merged = { lastBuiltRevision: { SHA1: 'merge', branch: [{ name: 'origin/main', SHA1: 'head' }] } };
    expect(checkoutsIn([merged]).all).toEqual([{ commit: 'merge', repository: null, branch: null }]);
  });
});

describe('the pin of a rerun', () => {
  it.each([
    ['', 'origin/fix/构建', '^refs/heads/fix/构建'],
    ['+refs/heads/*:refs/remotes/origin/* +refs/pull/*/head:refs/remotes/pr/*', 'pr/7', '^refs/pull/7/head'],
    ['+${REF}:refs/remotes/origin/change', 'origin/change', '^refs/changes/1'],
    [
      '+refs/heads/*:refs/remotes/origin/* +refs/pull/*:refs/remotes/origin/pr/*',
      'origin/pr/7/merge',
      '^refs/pull/7/merge',
    ],
    ['', 'refs/tags/v1', undefined],
  ])('with the refspec "%s" leaves out what %s came from', (refspec, branch, skipped) => {
    const scm = git(APP, '**').replace('</url>', () => `</url><refspec>${refspec}</refspec>`);
    const root = parseXml(`<project>${typedParameters({ String: { REF: '' } })}${scm}</project>`);
    const values = rerunPinValues(root, { REF: 'refs/changes/1' }, { commit: 'abc', branch });
    expect(values).toEqual(
      skipped
        ? { JSCHED_GIT_SKIP: skipped, JSCHED_GIT_PIN: `+abc:refs/remotes/${branch}`, JSCHED_GIT_BRANCH: branch }
        : null,
    );
  });
});
