import { child, children, descendants, type Element, ensure, remove, textOf } from './dom/xml';

/* Reads the parameter definitions of a `config.xml`. */

export const VALUE_TYPES = ['string', 'text', 'boolean', 'choice', 'password', 'other'] as const;
/** Jenkins' own file parameter, and the two of the File Parameters plugin. */
export const FILE_TYPES = ['file', 'base64File', 'stashedFile'] as const;
export const PARAMETER_TYPES = [...VALUE_TYPES, ...FILE_TYPES] as const;
export type ParameterType = (typeof PARAMETER_TYPES)[number];

export const isFileType = (type?: ParameterType): type is (typeof FILE_TYPES)[number] =>
  FILE_TYPES.some((it) => it === type);

export interface ParameterDefinition {
  name: string;
  type: ParameterType;
  description: string;
  /** Null for a password, a file, and a type that a plugin defines. */
  default: string | null;
  choices?: string[];
}

export const PARAMETERS_PROPERTY = 'hudson.model.ParametersDefinitionProperty';

export const DEFINITION_TAGS = {
  string: 'hudson.model.StringParameterDefinition',
  text: 'hudson.model.TextParameterDefinition',
  boolean: 'hudson.model.BooleanParameterDefinition',
  choice: 'hudson.model.ChoiceParameterDefinition',
  password: 'hudson.model.PasswordParameterDefinition',
  file: 'hudson.model.FileParameterDefinition',
  base64File: 'io.jenkins.plugins.file__parameters.Base64FileParameterDefinition',
  stashedFile: 'io.jenkins.plugins.file__parameters.StashedFileParameterDefinition',
};

export const CREDENTIALS_TAG = 'com.cloudbees.plugins.credentials.CredentialsParameterDefinition';

/** Of two parameter properties Jenkins reads the first. */
const LIST = ['properties', PARAMETERS_PROPERTY, 'parameterDefinitions'];

/**
 * The items of a list. In a job that a Groovy script made, the list can be of any Java class: `Arrays.asList` holds its
 * items in `<a>`, and an unmodifiable view in `<c>`.
 */
function itemsOf(list: Element | undefined): Element[] {
  const inner = child(list, 'a') ?? child(list, 'c');
  return inner ? itemsOf(inner) : children(list);
}

export const definitionElements = (root: Element): Element[] => itemsOf(child(root, ...LIST));

/** Returns the job's list of parameters, converted to a plain list that can be appended to. */
export function definitionList(root: Element): Element {
  const list = ensure(root, ...LIST);
  if (list.getAttribute('class') === null) return list;
  const definitions = itemsOf(list);
  remove(children(list));
  for (const attribute of ['class', 'resolves-to']) list.attributes?.delete(attribute);
  for (const definition of definitions) list.appendChild(definition);
  return list;
}

export const definitionName = (element: Element): string => textOf(element, 'name');

export function definitionType({ tagName }: Element): ParameterType {
  // Jenkins writes an underscore in a class name twice, and reads it either way.
  const known = Object.entries(DEFINITION_TAGS).find(([, tag]) => tag === tagName.replace(/_+/g, '__'));
  if (known) return known[0] as ParameterType;
  // Plugins have passwords and files of their own, such as a password that is not stored.
  if (tagName.endsWith('PasswordParameterDefinition')) return 'password';
  return tagName.endsWith('FileParameterDefinition') ? 'file' : 'other';
}

export function readDefinition(element: Element): ParameterDefinition {
  const type = definitionType(element);
  const common = { name: definitionName(element), type, description: textOf(element, 'description') };
  if (type === 'password' || type === 'other' || isFileType(type)) return { ...common, default: null };
  if (type !== 'choice')
    return { ...common, default: textOf(element, 'defaultValue') || (type === 'boolean' ? 'false' : '') };
  const choices = children(element, 'choices')
    .flatMap(descendants)
    .filter((inner) => inner.tagName === 'string')
    .map((inner) => textOf(inner));
  return { ...common, default: choices[0] ?? '', choices };
}

/** Passwords and the types that plugins define are left out, as their defaults are not read. */
export const defaultValues = (definitions: ParameterDefinition[]): Record<string, string | boolean> =>
  Object.fromEntries(
    definitions.flatMap(({ name, type, default: value }) =>
      value === null ? [] : [[name, type === 'boolean' ? value.trim().toLowerCase() === 'true' : value]],
    ),
  );
