import { sha256 } from '../../platform/crypto/digest';
import { HIDDEN } from '../../platform/text/hidden';
import { InvalidInput } from '../../platform/text/invalid-input';
import { clip } from '../../platform/text/words';
import { groupBy } from '../../platform/util/group-by';
import { outlineOf, type ScriptLiteral } from '../syntax/script-outline';
import { children, type Element, parseXml, textOf, writeXml } from './dom/xml';
import { DEFINITION_TAGS, definitionName } from './parameter-definitions';

/* Finds the secrets in a `config.xml`, hides them for display, and restores them when the file is saved again. */

const SECRET_TAG = /^(authToken|token|apiKey|passphrase|privateKey)$|(password|secret|[a-z]token)$/i;
/** The password in a URL. One with a `$` is a variable, and not a secret. */
const URL_PASSWORD = /(:\/\/[^\s/:@'"]*:)([^\s/@$'"]+)(@[\w.-]*)/g;
const ARGUMENT = String.raw`\w+\s*:\s*[§?\w.]+`;
const PARAMETER = new RegExp(
  String.raw`\b(password|string|text)\s*(?:\(\s*)?(${ARGUMENT}(?:\s*,\s*${ARGUMENT})*)`,
  'g',
);

/** A secret in an element's text. Its `place` stays the same while the rest of the file is edited. */
interface Secret extends ScriptLiteral {
  place: string;
  element: Element;
  /** The name of the parameter whose default value is this secret. */
  defaultOf?: string;
}

type Found = Omit<Secret, 'element'>;

function passwordsInScript(script: string, secretNames: string[]): Found[] {
  const { outline, strings } = outlineOf(script);
  return [...outline.matchAll(PARAMETER)].flatMap(([, symbol, given = '']) => {
    const argument = (key: string) => strings[Number(new RegExp(String.raw`\b${key}\s*:\s*§(\d+)`).exec(given)?.[1])];
    const [value, name = ''] = [argument('defaultValue'), argument('name')?.text];
    const secret = symbol === 'password' || secretNames.includes(name);
    return secret && value?.text ? { ...value, place: `password ${name}`, defaultOf: name } : [];
  });
}

const passwordsInUrls = (whole: string): Found[] =>
  [...whole.matchAll(URL_PASSWORD)].map(({ 1: user = '', 2: text = '', 3: host, index }) => {
    const from = index + user.length;
    return { text, from, to: from + text.length, place: `${user}${host}` };
  });

/** `password` is the name of the parameter that holds the element, if its default is secret. */
function secretsInText(element: Element, password: string | undefined, secretNames: string[]): Found[] {
  const text = textOf(element);
  const defaultOf = element.tagName === 'defaultValue' ? password : undefined;
  if (defaultOf !== undefined || SECRET_TAG.test(element.tagName))
    return ['', 'true', 'false'].includes(text) ? [] : [{ text, from: 0, to: text.length, place: '', defaultOf }];
  let end = 0;
  return [...(element.tagName === 'script' ? passwordsInScript(text, secretNames) : []), ...passwordsInUrls(text)]
    .sort((a, b) => a.from - b.from)
    .filter(({ from, to }) => from >= end && (end = to) > 0);
}

/** Returns a function that appends a running number to a name, to tell equal names apart. */
function numberer(): (name: string) => string {
  const seen = new Map<string, number>();
  return (name) => `${name}${seen.set(name, (seen.get(name) ?? 0) + 1).get(name)}`;
}

/** `secretNames` are parameters whose defaults are secret though they are not of the password type. */
function secretsIn(parent: Element, secretNames: string[] = [], path = ''): Secret[] {
  const numbered = numberer();
  const name = definitionName(parent);
  const password = parent.tagName === DEFINITION_TAGS.password || secretNames.includes(name) ? name : undefined;
  return children(parent).flatMap((element) => {
    const step = numbered(`${element.tagName}[${definitionName(element)}]`);
    // The path is hashed, as a long name would otherwise be repeated in the `place` of every secret below it.
    const here = () => sha256(`${path}/${step}`);
    if (children(element).length > 0) return secretsIn(element, secretNames, here());
    const found = secretsInText(element, password, secretNames);
    const within = found.length > 0 ? here() : '';
    return found.map((it) => ({ ...it, element, place: numbered(`${within} ${it.place}`) }));
  });
}

const sourceOf = ({ element, from, to }: Secret) => textOf(element).slice(from, to);

function rewrite(xml: string, root: Element, secrets: Secret[], replacement: (secret: Secret) => string): string {
  for (const [element, own] of groupBy(secrets, (secret) => secret.element)) {
    const text = textOf(element);
    const pieces = own.map((secret, index) => text.slice(own[index - 1]?.to ?? 0, secret.from) + replacement(secret));
    element.textContent = pieces.join('') + text.slice(own.at(-1)?.to);
  }
  return secrets.length > 0 ? writeXml(root) : xml;
}

/** The job's secret values, which must be masked in its builds' logs. */
export const secretValues = (root: Element, secretNames?: string[]): string[] =>
  secretsIn(root, secretNames).map(({ text }) => text);

export const urlPasswords = (text: string): string[] => passwordsInUrls(text).map((it) => it.text);

export const hideUrlPasswords = (text: string): string => text.replace(URL_PASSWORD, `$1${HIDDEN}$3`);

/** The file with its secrets hidden. A file without secrets is returned unchanged. */
export function hideSecrets(xml: string, secretNames?: string[]): string {
  const root = parseXml(xml);
  return rewrite(xml, root, secretsIn(root, secretNames), () => HIDDEN);
}

/** Like `hideSecrets`, but also marks and lists each secret that has another value in `earlierXml`. */
export function hideSecretsAgainst(
  xml: string,
  earlierXml: string,
  secretNames: string[],
): { xml: string; changed: string[] } {
  const root = parseXml(xml);
  const earlier = new Map(secretsIn(parseXml(earlierXml), secretNames).map(({ place, text }) => [place, text]));
  const secrets = secretsIn(root, secretNames);
  const changed = new Set(secrets.filter(({ place, text }) => (earlier.get(place) ?? text) !== text));
  return {
    xml: rewrite(xml, root, secrets, (secret) => (changed.has(secret) ? `${HIDDEN} (another value)` : HIDDEN)),
    changed: [...changed].map(({ defaultOf, element }) =>
      defaultOf === undefined
        ? `a secret in <${clip(element.tagName, 255)}>`
        : `the default of the password ${clip(defaultOf, 255)}`,
    ),
  };
}

/** The file with empty defaults for its password parameters. A file without any is returned unchanged. */
export function withoutPasswords(xml: string): string {
  const root = parseXml(xml);
  const defaults = secretsIn(root).filter(({ defaultOf }) => defaultOf !== undefined);
  return rewrite(xml, root, defaults, () => '');
}

/** Gives each hidden secret its value from `earlierXml`, so that a downloaded file can be edited and saved again. */
export function restoreSecrets(xml: string, earlierXml: string | undefined, secretNames?: string[]): string {
  if (!xml.includes(HIDDEN)) return xml;
  const root = parseXml(xml);
  const hidden = secretsIn(root, secretNames).filter(({ text }) => text === HIDDEN);
  const earlier = new Map((earlierXml ? secretsIn(parseXml(earlierXml), secretNames) : []).map((it) => [it.place, it]));
  return rewrite(xml, root, hidden, ({ place, element }) => {
    const secret = earlier.get(place);
    if (secret) return sourceOf(secret);
    throw new InvalidInput(
      `has ${HIDDEN} in <${element.tagName}>, and the job has no secret there to keep; write the value`,
    );
  });
}
