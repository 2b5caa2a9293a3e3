import { kindOf } from './kinds';
import { withoutMissing, withPluginAttributes } from './plugins';
import type { SecretCipher } from './secret-cipher';
import { child, descendants, element, serializeXml, type XmlElement } from './xml';

/* Reads and writes a `config.xml` with the changes that Jenkins makes to it. */

const FIELD_DEFAULTS: Record<string, XmlElement> = {
  'hudson.tasks.Shell': element('configuredLocalRules'),
  'hudson.model.StringParameterDefinition': element('trim', 'false'),
  'hudson.model.TextParameterDefinition': element('trim', 'false'),
  'org.jenkinsci.plugins.workflow.job.properties.DisableConcurrentBuildsJobProperty': element('abortPrevious', 'false'),
};

/** Fields that are strings, which Jenkins writes as `<a></a>` when empty. */
const STRING_FIELDS = ['description', 'defaultValue', 'command', 'script', 'spec', 'string'];

const MATRIX_LISTS = ['axes', 'builders', 'publishers', 'buildWrappers'];

/** Reads a `config.xml` into what Jenkins would hold in memory. Throws where Jenkins answers 500. */
export function readConfig(given: XmlElement, plugins: readonly string[], secrets: SecretCipher): XmlElement {
  const root = withoutMissing(given, plugins);
  if (!root) throw new Error('The plugin of this kind of item is missing');
  const kind = kindOf(root);
  if (kind.name === 'matrix' && !MATRIX_LISTS.every((list) => child(root, list))) throw new Error('A list is missing');
  root.children = root.children.filter(({ name }) => kind.open || kind.fields.includes(name));
  root.children.push(...structuredClone(kind.defaults.children.filter(({ name }) => !child(root, name))));
  for (const secret of secretsIn(root)) secret.text = secrets.decrypt(secret.text ?? '');
  return root;
}

export function writeConfig(
  config: XmlElement,
  plugins: ReadonlyMap<string, string>,
  secrets: SecretCipher,
  encryptsToken: boolean,
): string {
  const root = withPluginAttributes(config, plugins);
  const { fields } = kindOf(root);
  const rank = ({ name }: XmlElement) => (fields.includes(name) ? fields.indexOf(name) : fields.length);
  root.children.sort((a, b) => rank(a) - rank(b));
  for (const node of descendants(root)) {
    const field = Object.hasOwn(FIELD_DEFAULTS, node.name) ? FIELD_DEFAULTS[node.name] : undefined;
    if (field && !child(node, field.name)) node.children.push(field);
    if (STRING_FIELDS.includes(node.name)) node.text ??= '';
    else if (!node.text?.trim()) delete node.text;
  }
  for (const secret of secretsIn(root))
    if (encryptsToken || secret.name !== 'authToken') secret.text = secrets.encrypt(secret.text ?? '');
  return serializeXml(root);
}

/** A posted file as an older Jenkins stores it: parsed and written again, but not read into a job. */
export function asPosted(xml: string): string {
  const version = /^\uFEFF?<\?xml\s+version\s*=\s*["'](1\.\d)/.exec(xml)?.[1] ?? '1.0';
  const root = xml
    .replace(/^\uFEFF?(<\?xml.*?\?>)?\s*/, '')
    .replace(/<([\w.-]+)><\/\1>/g, '<$1/>')
    .replace(/&#x([\da-f]+);/gi, (_, code: string) => `&#${parseInt(code, 16)};`)
    .replaceAll('&apos;', "'");
  return `<?xml version="${version}" encoding="UTF-8"?>${root.trimEnd()}`;
}

function secretsIn(root: XmlElement): XmlElement[] {
  const passwords = descendants(root).filter(({ name }) => name === 'hudson.model.PasswordParameterDefinition');
  return [child(root, 'authToken'), ...passwords.map((each) => child(each, 'defaultValue'))].flatMap((e) => e ?? []);
}
