import { outlineOf } from '../../syntax/script-outline';
import { type Element, textOf } from '../dom/xml';

/* Finds the credentials and tool installations that a job names. */

/** A tool as it is set up under Manage Jenkins. `kind` is its type's symbol, such as `maven`; null stands for any. */
export interface ToolInstallation {
  kind: string | null;
  name: string;
}

/** The credentials and tool installations that a controller must have to run a job. */
export interface JobUses {
  credentials: string[];
  installations: ToolInstallation[];
}

const CREDENTIAL_TAG = /credentials?Id$/i;
const KIND_OF_TAG = new Map(
  Object.entries({
    jdk: 'jdk',
    mavenName: 'maven',
    antName: 'ant',
    gradleName: 'gradle',
    nodeJSInstallationName: 'nodejs',
  }),
);
/** What Jenkins stores for "whichever is on the PATH". */
const NO_INSTALLATION = /^(\((System|Default)\)|null)$/;

/** A string that is a whole value, and not the first part of an expression. */
const STRING = String.raw`§(\d+)(?!\d|\s*[+.?])`;
const CREDENTIAL_CALLS = [
  new RegExp(String.raw`\b\w*[cC]redentials?Id\s*:\s*${STRING}`, 'g'),
  new RegExp(String.raw`(?<![\w.])credentials\s*\(\s*${STRING}`, 'g'),
];
/** The name of a credentials parameter stands for the id that it is given. */
const CREDENTIALS_PARAMETER = /(?<![\w.])credentials\s*\([^()]{0,300}?\bname\s*:\s*§(\d+)/g;
const SSH_AGENT = /\bsshagent\s*\(\s*(?:credentials\s*:\s*)?\[([§\d\s,]*)\]\s*\)/g;
const TOOL_CALL = new RegExp(
  String.raw`(?<![\w.])tool\s*(?:\(\s*)?(?:type\s*:\s*§\d+\s*,\s*)?(?:name\s*:\s*)?${STRING}`,
  'g',
);
const TOOLS_BLOCK = /\btools\s*\{([^{}]*)\}/g;
const TOOL_LINE = new RegExp(String.raw`\b(\w+)\s*(?:\(\s*)?${STRING}`, 'g');

function usesOfScript(script: string): JobUses {
  const { outline, strings } = outlineOf(script);
  const text = (index = '') => strings[Number(index)]?.text ?? '';
  const within = (block: RegExp, item: RegExp) =>
    [...outline.matchAll(block)].flatMap(([, inner = '']) => [...inner.matchAll(item)]);
  const credentials = [
    ...CREDENTIAL_CALLS.flatMap((call) => [...outline.matchAll(call)]),
    ...within(SSH_AGENT, /§(\d+)/g),
  ];
  const parameters = new Set([...outline.matchAll(CREDENTIALS_PARAMETER)].map(([, index]) => text(index)));
  return {
    credentials: credentials.map(([, index]) => text(index)).filter((id) => !parameters.has(id)),
    installations: [
      ...[...outline.matchAll(TOOL_CALL)].map(([, index]) => ({ kind: null, name: text(index) })),
      ...within(TOOLS_BLOCK, TOOL_LINE).map(([, kind = null, index]) => ({ kind, name: text(index) })),
    ],
  };
}

function usesOfElements(elements: Element[]): JobUses {
  const isCredential = ({ tagName, parentNode }: Element) =>
    CREDENTIAL_TAG.test(tagName) || (tagName === 'string' && parentNode?.tagName === 'credentialIds');
  const wrapped = new Set(elements.filter((element) => textOf(element, 'useWrapper').trim() === 'true'));
  return {
    credentials: elements.filter(isCredential).map((element) => textOf(element).trim()),
    installations: elements.flatMap((element) => {
      const kind = KIND_OF_TAG.get(element.tagName);
      return kind && !wrapped.has(element.parentNode as Element) ? { kind, name: textOf(element).trim() } : [];
    }),
  };
}

/** Names that depend on a build's variables can't be known, and are left out. */
export function readUses(elements: Element[], script: string): JobUses {
  const found = [usesOfElements(elements), usesOfScript(script)];
  const isFixed = (name: string) => name !== '' && !name.includes('$');
  const installations = found
    .flatMap((uses) => uses.installations)
    .filter(({ name }) => isFixed(name) && !NO_INSTALLATION.test(name));
  return {
    credentials: [...new Set(found.flatMap((uses) => uses.credentials).filter(isFixed))].sort(),
    installations: [...new Map(installations.map((it) => [`${it.kind} ${it.name}`, it])).values()],
  };
}
