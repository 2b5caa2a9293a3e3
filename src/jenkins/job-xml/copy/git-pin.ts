import { matchesManyBranches, specForRef, unionOfSpecs } from '../../syntax/branch-spec';
import { firstFound } from '../../syntax/java-regex';
import { PIN_PARAMETERS } from '../../syntax/marker';
import { append, child, children, type Element, ensure, remove, textOf } from '../dom/xml';
import {
  branchesOf,
  gitElement,
  type GitSource,
  ownSource,
  parameterExpander,
  remoteElements,
  repositoryKey,
} from '../facts/git-source';
import { switchToFullCheckout } from './full-checkout';

/*
 * Pins a build to a pushed commit, or a rerun to the commit of its first attempt. A hash as the branch specifier would
 * make GIT_BRANCH "detached", and lose the local branch and the change log. So the fetch is changed instead: it leaves
 * the branch out, and puts the commit in its place. Both refspecs are parameters, so one copy serves all of a job's
 * builds, even at the same time.
 */

const [SKIP, PIN, BRANCH] = PIN_PARAMETERS;
/**
 * A refspec that matches no ref. It contains `refs/heads`, so that Jenkins still skips the second fetch after a clone.
 */
const NOTHING = '+refs/heads/jsched-unpinned/*:refs/jsched-unpinned/*';

export interface PinnedCommit {
  repository: string;
  ref: string;
  commit: string;
}

const namesFor = (remote: number) =>
  [SKIP, PIN].map((name) => (remote === 0 ? name : `${name}${remote}`)) as [string, string];

/** Whether the job has several branches, among which Jenkins would choose by what this controller has built before. */
function needsNarrowing({ remotes, branches }: GitSource, written: string[]): boolean {
  const [first = ''] = branches;
  return (
    remotes.length > 1 ||
    branches.length > 1 ||
    matchesManyBranches(written[0]?.startsWith('*/') ? first.slice(2) : first)
  );
}

const refspecOf = (remote: Element, name?: string) =>
  textOf(remote, 'refspec').trim() || `+refs/heads/*:refs/remotes/${name}/*`;

/** Changes a copy's `<scm>` if it is `pinned`. Returns the parameters to declare, with values that change nothing. */
export function preparePinning(root: Element, pinned: boolean, mayRerun: boolean): Record<string, string> {
  const [scm, source] = [gitElement(root), ownSource(root)];
  const definition = child(root, 'definition');
  // A rerun, or a push trigger that a Jenkinsfile declares, may pin the copy at any time, and a checkout reads the copy
  // as it is at that moment. So these jobs get the parameters before they are pinned.
  if (!scm || !source || !(pinned || mayRerun || definition)) return {};
  // A lightweight checkout reads the Jenkinsfile from the head of the branch, whatever the refspec, and doesn't
  // tell from which commit, which a rerun must know.
  if (pinned || mayRerun) switchToFullCheckout(root);
  const defaults: Record<string, string> = {};
  remoteElements(scm).forEach((element, index) => {
    const [skip, pin] = namesFor(index);
    Object.assign(defaults, { [skip]: NOTHING, [pin]: NOTHING });
    const own = refspecOf(element, source.remotes[index]?.name);
    if (pinned) ensure(element, 'refspec').textContent = `${own} \${${skip}} \${${pin}}`;
  });
  const written = branchesOf(scm);
  // The value of a parameter can't be made part of a regular expression.
  if (needsNarrowing(source, written) && (written.length === 1 || !/\$[\w{]/.test(written.join(' ')))) {
    defaults[BRANCH] = written.length > 1 ? unionOfSpecs(written) : written.join('');
    if (pinned) {
      remove(children(child(scm, 'branches')));
      append(ensure(scm, 'branches', 'hudson.plugins.git.BranchSpec'), 'name', `\${${BRANCH}}`);
    }
  }
  return defaults;
}

export const isPinned = (root: Element): boolean => {
  const scm = gitElement(root);
  return Boolean(scm && remoteElements(scm).some((element) => textOf(element, 'refspec').includes(`\${${PIN}}`)));
};

/** Finds the remote of a source that has a repository's ref, and the specifier that names only that ref. */
export function locateRef({ remotes, branches }: GitSource, repositories: string[], ref: string) {
  const keys = repositories.map(repositoryKey);
  return firstFound(remotes, (remote, index) => {
    if (!keys.includes(repositoryKey(remote.url))) return null;
    const spec = firstFound(branches, (branch) => specForRef(branch, remote.name, ref));
    return spec ? { index, remote, spec } : null;
  });
}

/**
 * The parameter values that pin a build to the commit. Null if the job's own `<scm>` does not check that branch out.
 */
export function pinValues(
  sources: GitSource[],
  { repository, ref, commit }: PinnedCommit,
): Record<string, string> | null {
  const [source] = sources;
  const found = source?.own && locateRef(source, [repository], ref);
  if (!found) return null;
  const [skip, pin] = namesFor(found.index);
  // A tag names its commit, and needs no refspecs. Jenkins drops the branch parameter if the copy doesn't declare it.
  const refspecs = ref.startsWith('refs/heads/') && {
    [skip]: `^${ref}`,
    [pin]: `+${commit}:refs/remotes/${found.spec}`,
  };
  return { ...refspecs, [BRANCH]: found.spec };
}

/** As `pinValues`, for a commit that another build passes on. Jenkins takes that to be of the job's first repository. */
export function passedPinValues(
  root: Element,
  values: Record<string, unknown>,
  revision: Omit<PinnedCommit, 'repository'>,
): Record<string, string> | null {
  const source = ownSource(root, values);
  return source?.remotes[0] ? pinValues([source], { ...revision, repository: source.remotes[0].url }) : null;
}

/** The ref on the server that a refspec fetches into `target`. */
function sourceOf(refspec: string, target: string): string | undefined {
  const [from = '', to = ''] = refspec.replace(/^\+/, '').split(':');
  const [before = '', after] = to.split('*');
  if (after === undefined) return to === target ? from : undefined;
  if (!target.startsWith(before) || !target.endsWith(after)) return undefined;
  return from.replace('*', () => target.slice(before.length, target.length - after.length));
}

/**
 * The parameter values that pin a rerun to the commit at which its first attempt found a branch, such as `origin/main`.
 * `values` are the build's parameters. Null if the job's own `<scm>` does not fetch that branch.
 */
export function rerunPinValues(
  root: Element,
  values: Record<string, unknown>,
  { commit, branch }: { commit: string; branch: string },
): Record<string, string> | null {
  const [scm, source, expand] = [gitElement(root), ownSource(root), parameterExpander(root, values)];
  if (!scm || !source) return null;
  for (const [index, element] of remoteElements(scm).entries()) {
    const refspecs = expand(refspecOf(element, source.remotes[index]?.name)).split(/\s+/);
    // If several refspecs match, such as `origin/*` and `origin/pr/*`, the narrowest wins.
    const fixedPart = (refspec: string) => refspec.split(':')[1]?.split('*')[0]?.length ?? 0;
    const ref = refspecs
      .toSorted((a, b) => fixedPart(b) - fixedPart(a))
      .map((refspec) => sourceOf(refspec, `refs/remotes/${branch}`))
      .find(Boolean);
    if (!ref?.startsWith('refs/')) continue;
    const [skip, pin] = namesFor(index);
    return { [skip]: `^${ref}`, [pin]: `+${commit}:refs/remotes/${branch}`, [BRANCH]: branch };
  }
  return null;
}
