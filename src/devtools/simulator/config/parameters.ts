import { type Bytes, toBuffer } from '../bytes';
import { child, descendants, isTrue, textOf, type XmlElement } from './xml';

/* A job's parameter definitions, and the values of a run. */

export const PARAMETERS_PROPERTY = 'hudson.model.ParametersDefinitionProperty';

export interface ParameterDefinition {
  className: string;
  /** `String`, `Text`, `Boolean`, `Choice`, `Password`, `File`, `Base64File`, `StashedFile`, or another that is treated as a string. */
  type: string;
  name: string;
  description: string | null;
  defaultValue: string;
  choices?: string[];
  trim: boolean;
}

export interface SentFile {
  name: string;
  bytes: Bytes;
}

export interface ParameterValue {
  type: string;
  name: string;
  /** For a file, what a build's variable of that name holds. */
  value: string | boolean;
  file?: SentFile;
}

export function readDefinition(node: XmlElement): ParameterDefinition {
  const list = child(node, 'choices');
  const choices = list && descendants(list).flatMap(({ name, text }) => (name === 'string' ? (text ?? '') : []));
  return {
    className: node.name,
    type: /(\w+)ParameterDefinition$/.exec(node.name)?.[1] ?? 'String',
    name: textOf(node, 'name') ?? '',
    description: textOf(node, 'description') ?? null,
    defaultValue: textOf(node, 'defaultValue') ?? choices?.[0] ?? '',
    choices,
    trim: isTrue(node, 'trim'),
  };
}

/** Throws on a choice that is not listed. */
export function valueOf(definition: ParameterDefinition, given?: string): ParameterValue {
  const { name, type, choices, trim } = definition;
  const text = given ?? definition.defaultValue;
  if (given !== undefined && choices && !choices.includes(given)) {
    throw new Error(`Illegal choice for parameter ${name}: ${given}`);
  }
  if (type === 'Boolean') return { type, name, value: text.toLowerCase() === 'true' };
  return { type: type === 'Text' || type === 'Password' ? type : 'String', name, value: trim ? text.trim() : text };
}

export const takesFile = ({ type }: Pick<ParameterDefinition, 'type'>): boolean => type.endsWith('File');

/** A file parameter has no default. */
export const defaultValues = (definitions?: ParameterDefinition[]): ParameterValue[] | undefined =>
  definitions?.filter((each) => !takesFile(each)).map((each) => valueOf(each));

export function fileValueOf({ name, type }: ParameterDefinition, sent?: SentFile): ParameterValue | undefined {
  if (!sent) return undefined;
  const file = { ...sent, name: sent.name.replace(/^.*[\\/]/s, '') };
  const value = type === 'Base64File' ? toBuffer(file.bytes).toString('base64') : type === 'File' ? file.name : '';
  return { type, name, value, file };
}

/** Passwords are compared by name alone, and no two files are the same. */
export function sameValues(left: ParameterValue[] = [], right: ParameterValue[] = []): boolean {
  const equal = (a: ParameterValue, b: ParameterValue) =>
    a.name === b.name && a.type === b.type && !a.file && (a.type === 'Password' || a.value === b.value);
  return left.length === right.length && left.every((a) => right.some((b) => equal(a, b)));
}

export function asStrings(values: ParameterValue[] = []): Record<string, string> {
  const variables = values.flatMap(({ type, name, value, file }) => [
    ...(type === 'StashedFile' ? [] : [[name, String(value)] as const]),
    ...(file && type !== 'File' ? [[`${name}_FILENAME`, file.name] as const] : []),
  ]);
  return Object.fromEntries(variables);
}
