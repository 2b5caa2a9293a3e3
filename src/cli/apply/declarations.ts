import { readdir, stat } from 'node:fs/promises';
import { dirname, isAbsolute, join, resolve } from 'node:path';
import type { FieldError } from '../../gateway/http/problem';
import { Failure } from '../../platform/commands/failure';
import { fileName, readText, STDIN, unreadableFile } from '../../platform/commands/files';
import { errorLineIn } from '../client/error-line';
import type { Faults } from '../faults';
import { isSingle, type Kind, KINDS, sectionOf, type Shape, SHAPES, titleOf } from '../shapes';
import { ValueReader } from './value-reader';
import { keyOf, type Path, YamlSource } from './yaml-source';

/* Reads the YAML files of `jsched apply` into declarations. */

/** One thing that a file says should exist. */
export interface Declaration {
  kind: Kind;
  name: string;
  /** Set if the file names a tenant. */
  tenant?: string;
  /** For messages, as `job team/app`. */
  title: string;
  body: Record<string, unknown>;
  /**
   * Set if a part of the body was read from the scheduler, so that saving fails if someone changes that part meanwhile.
   */
  etag?: string;
  /** The environment variables that each field took its value from. */
  variables: Map<string, string[]>;
  /** The `file:line` of a field, or of the whole declaration. */
  placeOf(field?: string): string;
  /** The `file:line` and the message for an error that the scheduler found in a field. */
  locate(error: FieldError): [place: string, sentence: string];
}

/** What a file may say beside the fields of the request. */
const EXTRAS: Record<Kind, Record<string, Shape>> = {
  controller: { name: 'text', caFile: 'text' },
  fleet: {},
  scheduling: {},
  tenant: { name: 'text' },
  pool: { name: 'text', templateFile: 'text' },
  resource: { name: 'text', tenant: 'keyword' },
  job: { name: 'text', tenant: 'keyword', configFile: 'text' },
  throttle: { name: 'text', tenant: 'keyword' },
  webhook: { name: 'text', tenant: 'keyword' },
};
/** Fields that name a file, each with the field that gets its text. */
const FILE_FIELDS = { configFile: 'configXml', caFile: 'caCertificate', templateFile: 'template' };

async function yamlBelow(folder: string): Promise<string[]> {
  const entries = (await readdir(folder, { withFileTypes: true })).sort((a, b) => (a.name < b.name ? -1 : 1));
  const files: string[] = [];
  for (const entry of entries.filter(({ name }) => !name.startsWith('.') && name !== 'node_modules')) {
    if (entry.isDirectory()) files.push(...(await yamlBelow(join(folder, entry.name))));
    else if (/\.ya?ml$/i.test(entry.name)) files.push(join(folder, entry.name));
  }
  return files;
}

async function filesAt(path: string): Promise<string[]> {
  try {
    return path !== STDIN && (await stat(path)).isDirectory() ? await yamlBelow(path) : [path];
  } catch (error) {
    throw unreadableFile(path, error);
  }
}

function titleIn(kind: Kind, item: unknown, index: number): string {
  const [, name] = (item instanceof Map && [...item].find(([key]) => keyOf(key) === 'name')) || [];
  return titleOf(kind, (typeof name === 'string' && name.trim()) || `number ${index + 1}`);
}

async function declare(kind: Kind, item: unknown, source: YamlSource, root: Path, faults: Faults) {
  const faultsBefore = faults.count;
  const title = titleIn(kind, item, Number(root[1]));
  const reader = new ValueReader(source, root, title, faults);
  const placeOf = (field?: string) => source.placeOf([...root, ...(field?.split('.') ?? [])]);
  const { name = '', tenant, ...body } = reader.fields(item, { ...EXTRAS[kind], ...SHAPES[kind] });

  const files = new Map<string, string>();
  for (const [field, textField] of Object.entries(FILE_FIELDS)) {
    const written = body[field];
    delete body[field];
    if (typeof written !== 'string') continue;
    if (textField in body) reader.refuse([field], `stands in place of ${textField}; give one of them`);
    // A path may have been typed on Windows.
    const file = isAbsolute(written) ? written : join(dirname(source.file), written.replaceAll('\\', '/'));
    files.set(textField, file);
    body[textField] = await readText(file === STDIN ? resolve(file) : file).catch((error: Failure) =>
      faults.add(placeOf(field), `${title}: ${error.message}`),
    );
  }
  if (faults.count > faultsBefore) return undefined;
  if (!name && !isSingle(kind)) return reader.refuse([], 'needs a name');
  if (kind === 'pool' && body.template === undefined) return reader.refuse([], 'needs templateFile or template');
  if (kind === 'job' && body.configXml === undefined) return reader.refuse([], 'needs configFile or configXml');
  if (kind === 'job' && !files.has('configXml') && /^[^<]*\.xml\s*$/i.test(body.configXml as string))
    return reader.refuse(['configXml'], 'holds the XML itself; for a path, write configFile');

  const locate = ({ field, message }: FieldError): [string, string] => {
    const file = files.get(field);
    const found = field === 'configXml' || field === 'template' ? errorLineIn(body[field] as string, message) : null;
    if (file) return [`${file}:${found?.line ?? 1}`, `${title}: the file ${found?.message ?? message}.`];
    if (!found || !source.isBlock([...root, field])) return [placeOf(field), `${title}: ${field} ${message}.`];
    return [`${source.file}:${source.lineOf([...root, field]) + found.line}`, `${title}: ${field} ${found.message}.`];
  };
  const { variables } = reader;
  return {
    kind,
    name: name as string,
    tenant: (tenant as string) || undefined,
    title,
    body,
    variables,
    placeOf,
    locate,
  };
}

async function declarationsIn(source: YamlSource, faults: Faults): Promise<Declaration[]> {
  const { value } = source;
  // A pool's template may lie in the folder that is applied.
  if (value === null || (value instanceof Map && value.get('kind') === 'Pod')) return [];
  // Keys that begin with x- are the file's own, as a place for anchors.
  const sections = value instanceof Map ? new Map([...value].filter(([key]) => !/^x-/i.test(String(key)))) : value;
  const reader = new ValueReader(source, [], '', faults);
  const declarations: Declaration[] = [];
  const add = async (kind: Kind, item: unknown, root: Path) => {
    const declaration = await declare(kind, item, source, root, faults);
    if (declaration) declarations.push(declaration);
  };
  for (const [section, content] of reader.entries(sections, KINDS.map(sectionOf))) {
    const kind = KINDS.find((each) => sectionOf(each) === section);
    if (!kind || content === null) continue;
    if (isSingle(kind)) await add(kind, content, [section]);
    else if (!Array.isArray(content)) reader.refuse([section], 'must be a list, whose items begin with "- name: "');
    else for (const [index, item] of content.entries()) await add(kind, item, [section, index]);
  }
  return declarations;
}

/** The well-formed declarations in the files and folders, in the order in which they are applied. */
export async function readDeclarations(paths: string[], faults: Faults): Promise<Declaration[]> {
  const files = (await Promise.all(paths.map(filesAt))).flat();
  if (files.length === 0) throw new Failure(`There is no .yaml or .yml file in ${paths.join(' or ')}.`);
  const declarations: Declaration[] = [];
  for (const file of new Map(files.map((path) => [resolve(path), path])).values()) {
    const text = await readText(file).catch((error: unknown) => faults.note(error));
    for (const source of YamlSource.parse(fileName(file), text ?? '', faults))
      declarations.push(...(await declarationsIn(source, faults)));
  }
  return declarations.sort((a, b) => KINDS.indexOf(a.kind) - KINDS.indexOf(b.kind));
}
