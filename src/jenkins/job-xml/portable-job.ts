import { digest } from '../../platform/crypto/digest';
import { HIDDEN } from '../../platform/text/hidden';
import { InvalidInput } from '../../platform/text/invalid-input';
import { withoutStamp } from './copy/ownership-stamp';
import { withDeclarativeParameters } from './declarative-parameters';
import { child, children, descendants, type Element, ensure, parseXml, remove, textOf, writeXml } from './dom/xml';
import { NEW_FILE_LIMITS } from './dom/xml-reader';
import { DEFINITION_TAGS, definitionElements, definitionName } from './parameter-definitions';

/* Prepares a `config.xml` for moving between a standalone Jenkins and the scheduler. */

/** Whether the text is an encrypted secret, which only the Jenkins that wrote it can read. */
export const isEncrypted = (text: string): boolean => /^\{AQAAA[A-Za-z\d+/=]+\}$/.test(text);

export interface PortableJob {
  xml: string;
  /** The password parameters that lost their default, and that no Declarative script gives one. */
  emptied: string[];
}

/** Empties a job's encrypted password defaults, which any other Jenkins would take for the passwords themselves. */
export function toPortableJob(xml: string): PortableJob {
  const root = parseXml(xml, NEW_FILE_LIMITS);
  const emptied = definitionElements(root).filter((definition) => {
    const value = textOf(definition, 'defaultValue');
    return definition.tagName === DEFINITION_TAGS.password && (isEncrypted(value) || value === HIDDEN);
  });
  for (const definition of emptied) ensure(definition, 'defaultValue').textContent = '';
  const hidden = descendants(root).find((element) => children(element).length === 0 && textOf(element) === HIDDEN);
  if (hidden)
    throw new InvalidInput(`has ${HIDDEN} for the secret in <${hidden.tagName}>. Read it as a user with Job/Configure`);
  const inScript = new Set(
    definitionElements(withDeclarativeParameters(root))
      .filter((definition) => textOf(definition, 'defaultValue'))
      .map(definitionName),
  );
  const lost = emptied.map(definitionName).filter((name) => !inScript.has(name));
  return { xml: emptied.length > 0 ? writeXml(root) : xml, emptied: lost };
}

/**
 * A digest of a job's settings, which stays the same when the job is only disabled, built or rewritten by its Jenkins.
 */
export function settingsDigestOf(xml: string): string {
  const outline = (element: Element): unknown[] => [
    element.tagName,
    element.getAttribute('class'),
    children(element).length > 0 ? children(element).map(outline) : textOf(element).trim(),
  ];
  const root = parseXml(xml);
  remove([...children(root, 'disabled'), ...children(root, 'actions')]);
  return digest(outline(root));
}

/** The job for a standalone Jenkins, without the scheduler's stamp. */
export function plainJob(xml: string, disabled: boolean): string {
  const root = parseXml(xml);
  const description = child(root, 'description');
  if (description) description.textContent = withoutStamp(textOf(description));
  ensure(root, 'disabled').textContent = String(disabled);
  return writeXml(root);
}

export const isFolderConfig = (root: Element): boolean => root.tagName.endsWith('.Folder');

/** The classes of the settings that a folder hands down to its jobs. Its credentials are checked by their ids instead. */
export function folderSettings(root: Element): string[] {
  const holdsAnything = (property: Element) => textOf(property).trim() !== '';
  return children(child(root, 'properties'))
    .filter((property) => holdsAnything(property) && !property.tagName.includes('FolderCredentialsProvider'))
    .map(({ tagName }) => tagName);
}
