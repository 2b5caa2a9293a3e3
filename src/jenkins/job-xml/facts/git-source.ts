import { outlineOf } from '../../syntax/script-outline';
import { child, children, type Element, textOf } from '../dom/xml';
import { definitionElements, readDefinition } from '../parameter-definitions';

/* Reads which git repositories and branches a job checks out. */

export interface GitRemote {
  name: string;
  /** Without a user or a password. */
  url: string;
}

/** The commits that SCM polling would ignore. All but `users` are regular expressions. */
export interface PollingExclusions {
  users: string[];
  messages: string[];
  includedPaths: string[];
  excludedPaths: string[];
}

/** What a job checks out, with the default values of its parameters filled in. */
export interface GitSource {
  remotes: GitRemote[];
  /** Branch specifiers. */
  branches: string[];
  /** True for the job's own `<scm>`, which a copy can pin to a commit. False for a checkout step in its script. */
  own: boolean;
  exclusions?: PollingExclusions;
}

export const MAX_URL_LENGTH = 2048;
/** The most characters that one expander inserts. A long value that is referenced many times would fill the memory. */
const MAX_EXPANDED_LENGTH = 1_000_000;

export const withoutLogin = (url: string): string => url.trim().replace(/\/\/[^/]*@/, '//');

/** Equal for the spellings of one repository: over HTTP or SSH, on any port, with or without `.git`, in any letter case. */
export function repositoryKey(url: string): string {
  const text = withoutLogin(url).slice(0, MAX_URL_LENGTH);
  const [, host = '', path = text] =
    /^[a-z+]+:\/\/(\[[^\]]*\]|[^/:]*)(?::\d*(?=\/|$))?:?(.*)$/is.exec(text) ??
    /^(?:[^@/]*@)?([^/:]+):(.*)$/s.exec(text) ??
    [];
  const plain = path.replace(/(?:%[\da-f]{2})+/gi, (coded) => Buffer.from(coded.replaceAll('%', ''), 'hex').toString());
  const parts = plain.normalize('NFC').split('/').filter(Boolean);
  return [host.replace(/^(www|ssh|altssh)\./i, ''), ...parts]
    .join('/')
    .toLowerCase()
    .replace(/\/?\.git$/, '');
}

/** The job's `<scm>`, if that is git. */
export function gitElement(root: Element): Element | undefined {
  const scm = child(root, 'definition', 'scm') ?? child(root, 'scm');
  return scm?.getAttribute('class') === 'hudson.plugins.git.GitSCM' ? scm : undefined;
}

export const remoteElements = (scm: Element): Element[] => children(child(scm, 'userRemoteConfigs'));

/** The branch specifiers, with their variables not expanded. */
export function branchesOf(scm: Element): string[] {
  const names = children(child(scm, 'branches')).map((branch) => textOf(branch, 'name').trim() || '**');
  return names.length > 0 ? names : ['*/master'];
}

function readExclusions(scm: Element): PollingExclusions | undefined {
  const lines = (extension: string, field: string) =>
    textOf(scm, 'extensions', `hudson.plugins.git.extensions.impl.${extension}`, field)
      .split('\n')
      .map((line) => line.trim())
      .filter(Boolean);
  const exclusions = {
    users: lines('UserExclusion', 'excludedUsers'),
    messages: lines('MessageExclusion', 'excludedMessage'),
    includedPaths: lines('PathRestriction', 'includedRegions'),
    excludedPaths: lines('PathRestriction', 'excludedRegions'),
  };
  return Object.values(exclusions).some((list) => list.length > 0) ? exclusions : undefined;
}

/**
 * Returns a function that expands `$NAME` and `${NAME}` with a build's `values`, or else with the parameters' defaults.
 */
export function parameterExpander(root: Element, values: Record<string, unknown> = {}): (text: string) => string {
  const known = new Map(
    definitionElements(root).map((element) => {
      const definition = readDefinition(element);
      // The Git Parameter plugin's type is not one that we know, and it is the usual way to choose a branch.
      const value = definition.type === 'other' ? child(element, 'defaultValue')?.textContent : definition.default;
      return [definition.name.toUpperCase(), value];
    }),
  );
  for (const [name, value] of Object.entries(values)) known.set(name.toUpperCase(), String(value));
  let room = MAX_EXPANDED_LENGTH;
  return (text) =>
    text.replace(/\$(?:(\w+)|\{([\w.]+)\})/g, (whole, bare?: string, braced?: string) => {
      const value = known.get((bare ?? braced ?? '').toUpperCase()) ?? whole;
      return (room -= value.length) < 0 ? whole : value;
    });
}

export function ownSource(root: Element, values?: Record<string, unknown>): GitSource | undefined {
  const scm = gitElement(root);
  if (!scm) return undefined;
  const expand = parameterExpander(root, values);
  const remotes: GitRemote[] = [];
  const taken = new Set<string>();
  const counts = new Map<string, number>();
  for (const element of remoteElements(scm)) {
    const given = textOf(element, 'name').trim().replaceAll(' ', '_') || 'origin';
    let [name, count] = [given, counts.get(given) ?? 0];
    while (taken.has(name)) name = `${given}${++count}`;
    taken.add(name);
    counts.set(given, count);
    remotes.push({ name, url: withoutLogin(expand(textOf(element, 'url'))) });
  }
  const branches = branchesOf(scm).map((branch) => expand(branch).trim() || '**');
  return { remotes, branches, own: true, exclusions: readExclusions(scm) };
}

/** A `git` or `checkout` step with its arguments, which continue across lines after a comma or inside brackets. */
const CHECKOUT_STEP = /(?<![\w.])(git|checkout)\b((?:[,([]\s*|\s*[)\]]|[^\S\n]+|[^\n;{}])*)/g;

function scriptSources(script: string): GitSource[] {
  const { outline, strings } = outlineOf(script);
  return [...outline.matchAll(CHECKOUT_STEP)].flatMap(([, step, given = '']) => {
    const texts = (pattern: RegExp, within = given) =>
      [...within.matchAll(pattern)].map(([, index]) => strings[Number(index)]?.text ?? '');
    const urls = texts(/(?:\burl\s*:\s*|^\s*(?:\(\s*)?)§(\d+)(?!\d|\s*\+)/g);
    const listed = /\bbranches\s*:\s*(\[[^]*?\]\s*\]|[^,]*)/.exec(given)?.[1];
    const named =
      step === 'git' ? texts(/\bbranch\s*:\s*§(\d+)/g).map((name) => `*/${name}`) : texts(/§(\d+)/g, listed ?? '');
    const branches = /\bbranch(es)?\s*:/.test(given) ? named : ['*/master'];
    if (urls.length === 0 || branches.length === 0 || /\bpoll\s*:\s*false/.test(given)) return [];
    return [{ remotes: urls.map((url) => ({ name: 'origin', url: withoutLogin(url) })), branches, own: false }];
  });
}

/** The job's own repository, or those that its inline script names in plain text. */
export function readSources(root: Element): GitSource[] {
  const own = ownSource(root);
  return own ? [own] : scriptSources(textOf(root, 'definition', 'script'));
}
