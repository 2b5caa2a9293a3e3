import { withinTime } from '../../../platform/threads/time-limit';
import { escapeRegex, javaRegex } from '../../syntax/java-regex';
import { child, children, type Element, remove, textOf } from '../dom/xml';
import { CREDENTIALS_TAG, DEFINITION_TAGS, definitionList, definitionName } from '../parameter-definitions';
import { addParameter } from './added-parameters';

/* Makes a copy take the values of plugins' parameters that it would take on one Jenkins. */

/** A build's value for a parameter whose type a plugin defines. */
export interface PluginValue {
  name: string;
  value: string;
  /** Whoever chose it may use any of the job's credentials. */
  byAdmin: boolean;
  /** Its default, if the job's script has declared it as a credentials parameter, perhaps on another controller. */
  usualCredentials?: string;
}

const GIT_TAG = 'net.uaznia.lukanus.hudson.plugins.gitparameter.GitParameterDefinition';
/** Scripts rely on such a value meaning nothing to a shell or to git's options. */
const PLAIN_REF = /^(?!.*\.\.)[\p{L}\p{N}_][\p{L}\p{N}_./+@-]{0,254}$/u;
const MAX_FILTER_LENGTH = 1000;
const FILTER_MS = 250;

function matchOf(filter: string, text: string) {
  const pattern = filter.length <= MAX_FILTER_LENGTH ? javaRegex(filter) : null;
  return withinTime(FILTER_MS, () => pattern?.exec(text))?.value;
}

/** Whether the Git Parameter would list the value, if the repository has it. */
function mayBeListed(definition: Element, value: string): boolean {
  if (!PLAIN_REF.test(value)) return false;
  const [branchFilter, tagFilter] = [textOf(definition, 'branchFilter'), textOf(definition, 'tagFilter')];
  // A filter with one group lists what the group matches.
  const isBranch = () =>
    [value, `origin/${value}`].some((branch) => {
      const found = matchOf(branchFilter.trim() || '.*', branch);
      return found?.[found.length === 2 ? 1 : 0] === value;
    });
  const isTag = () => Boolean(matchOf((tagFilter.trim() || '*').split('*').map(escapeRegex).join('.*'), value));
  switch (textOf(definition, 'type')) {
    case 'PT_TAG':
      return isTag();
    case 'PT_BRANCH_TAG':
      return isTag() || isBranch();
    case 'PT_REVISION':
      return /^[\da-f]{40}$/.test(value);
    case 'PT_PULL_REQUEST':
      return /^\d+$/.test(value);
    default:
      return isBranch();
  }
}

export function fitPluginValues(root: Element, values: PluginValue[]): void {
  const list = definitionList(root);
  for (const { name, value, byAdmin, usualCredentials } of values) {
    const definition = children(list).find((element) => definitionName(element) === name);
    // Jenkins looks any value but the default up as the user who triggered, and our trigger has none. Of two definitions
    // the last one binds, and the job's own stays as it is for later builds.
    const isDeclared = definition?.tagName === CREDENTIALS_TAG;
    // A fresh copy lacks what the script declared elsewhere, which on one Jenkins would hold from the second build on.
    const isUsual = !isDeclared && value === usualCredentials;
    if (isUsual || (byAdmin && (isDeclared || usualCredentials !== undefined)))
      addParameter(list, CREDENTIALS_TAG, name, value);
    // For an inline script the plugin knows the repository only from an earlier run on this controller.
    if (definition?.tagName === GIT_TAG && child(root, 'definition', 'script') && mayBeListed(definition, value)) {
      remove([definition]);
      addParameter(list, DEFINITION_TAGS.string, name, '');
    }
  }
}
