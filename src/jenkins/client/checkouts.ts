import { type GitSource, MAX_URL_LENGTH, repositoryKey, withoutLogin } from '../job-xml/facts/git-source';
import { HOOK_LIBRARY } from './hook-parts';

/* Reads from a run's actions which commits it checked out. */

/** What a run has checked out of one repository. */
export interface Checkout {
  commit: string;
  repository: string | null;
  /** Such as `origin/main`. Null if the commit was not the head of a ref, like a merge that the run made itself. */
  branch: string | null;
}

/** A run's checkouts in their order, and the versions of the shared libraries that it loaded. */
export interface Checkouts {
  all: Checkout[];
  libraries: string[];
  /** It loaded the hook's library too, and so had the fleet's steps to its end. */
  hasHookLibrary: boolean;
}

export interface CheckoutAction {
  lastBuiltRevision?: { SHA1?: string; branch?: { name?: string; SHA1?: string }[] } | null;
  remoteUrls?: string[];
  libraries?: { version?: string }[];
}

export const CHECKOUT_FIELDS = 'lastBuiltRevision[SHA1,branch[name,SHA1]],remoteUrls,libraries[version]';

export function checkoutsIn(actions: (CheckoutAction | null)[] = []): Checkouts {
  const all = actions.flatMap((action) => {
    const { SHA1: commit, branch: branches = [] } = action?.lastBuiltRevision ?? {};
    if (!commit || !/^\w{1,255}$/.test(commit)) return [];
    const name = branches.find(({ SHA1 }) => SHA1 === commit)?.name?.replace(/^(refs\/)?remotes\//, '');
    const [url] = action?.remoteUrls ?? [];
    // A URL or a branch that is too long is left out, as a truncated one would be wrong.
    const fits = (text = '') => text.length > 0 && text.length <= MAX_URL_LENGTH;
    return {
      commit,
      repository: url && fits(url) ? withoutLogin(url) : null,
      branch: name && fits(name) && name !== 'detached' ? name : null,
    };
  });
  const versions = actions.flatMap((action) => action?.libraries ?? []).map(({ version }) => version ?? '');
  // The hook's library has no checkout.
  const libraries = versions.filter((version) => version !== HOOK_LIBRARY.version);
  return { all, libraries, hasHookLibrary: libraries.length < versions.length };
}

/**
 * Filters out the checkouts of shared libraries, which Jenkins doesn't mark. A library from a modern SCM source is
 * recognized by its branch, which is its version without a remote's name. `unnamed` counts the other libraries.
 */
function withoutLibraries({ all, libraries }: Checkouts): { rest: Checkout[]; unnamed: number } {
  const rest = all.filter(({ branch, commit }) => !libraries.some((it) => it === branch || (!branch && it === commit)));
  return { rest, unnamed: Math.max(0, libraries.length - (all.length - rest.length)) };
}

/** The checkout of the job's own code, and not that of a library or of another repository that its script fetches. */
export function ownCheckout(checkouts: Checkouts, sources: GitSource[]): Checkout | null {
  const { rest, unnamed } = withoutLibraries(checkouts);
  const keys = sources.flatMap(({ remotes }) => remotes.map(({ url }) => repositoryKey(url)));
  // Jenkins reports a URL as the job spells it, and only the job's own <scm> leaves variables in one.
  const isOwn = ({ repository }: Checkout) =>
    repository !== null && (keys.includes(repositoryKey(repository)) || repository.includes('$'));
  // If the job names no repository in plain text, the first checkout after its libraries counts as its own.
  const own = keys.length > 0 ? rest.filter(isOwn) : rest.slice(unnamed);
  const [first] = own;
  // `checkout scm` may find a newer commit than the Jenkinsfile's, and that is the code that is built.
  return own.findLast(({ repository, branch }) => repository === first?.repository && branch === first.branch) ?? null;
}
