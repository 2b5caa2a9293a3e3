import { z } from 'zod';
import { readJsonBody } from '../../gateway/http/json-body';
import { Problem } from '../../gateway/http/problem';
import { parseInput } from '../../gateway/http/validation.pipe';
import { isFileType } from '../../jenkins/job-xml/parameter-definitions';
import { RESERVED_PARAMETERS } from '../../jenkins/syntax/marker';
import { parameterType, parameterValue } from '../../jobs/parameters';
import type { JobVersion } from '../../jobs/versions/job-version.entity';
import type { RequestValues } from './http/request-values';

export const CRUMB_FIELD = 'Jenkins-Crumb';

const entry = z.object({ name: z.string(), value: parameterValue.optional(), file: z.string().optional() });
/** What Jenkins' own page posts to `build`. A single parameter may come without its list. */
const submittedForm = z.object({ parameter: z.preprocess((given) => [given ?? []].flat(), z.array(entry)) });

/** A parameter with its value, or with the name of the form's field that has its file. */
type Entry = z.infer<typeof entry>;

/**
 * A pipeline's script may declare parameters that its `config.xml` doesn't. Otherwise Jenkins ignores an undeclared
 * name, and so do we.
 */
export const acceptsParameter = ({ facts }: JobVersion, name: string) =>
  facts.parameters.some((declared) => declared.name === name) ||
  (facts.openParameters && ![...RESERVED_PARAMETERS, CRUMB_FIELD].includes(name));

function entriesOfJsonForm(version: JobVersion, json = ''): Entry[] {
  if (!json && version.facts.parameters.length > 0)
    throw new Problem(400, 'invalid', 'The job has parameters. Use buildWithParameters, or send the field "json".');
  const form = parseInput(submittedForm, readJsonBody(Buffer.from(json), 'application/json') ?? {}, 'json');
  return form.parameter;
}

function entriesOfValues(version: JobVersion, values: RequestValues, fileFields: string[]): Entry[] {
  if (version.facts.parameters.length === 0 && !version.facts.openParameters)
    throw new Problem(400, 'invalid', 'The job has no parameters. Use build in place of buildWithParameters.');
  const names = values.names.filter((name) => acceptsParameter(version, name));
  return [
    ...names.map((name) => ({ name, value: values.get(name) })),
    ...fileFields.map((name) => ({ name, file: name })),
  ];
}

/** The parameters of a trigger, as Jenkins would read them: any word but "true" is false. `uploads` has ids by field. */
export function triggerParametersIn(
  values: RequestValues,
  version: JobVersion,
  withParameters: boolean,
  uploads: Map<string, string>,
): { parameters: Record<string, unknown>; files?: Record<string, string> } {
  if (!/^0*(ms|secs?)?$/.test(values.get('delay')?.trim() ?? ''))
    throw Problem.field('delay', 'must be 0: a build starts as soon as it has a slot', 501, 'not_offered');
  const entries = withParameters
    ? entriesOfValues(version, values, [...uploads.keys()])
    : entriesOfJsonForm(version, values.get('json'));
  const [parameters, files] = [new Map<string, unknown>(), new Map<string, string>()];
  for (const { name, value, file } of entries.filter((it) => acceptsParameter(version, it.name))) {
    const [type, upload] = [parameterType(version, name), file === undefined ? undefined : uploads.get(file)];
    if (upload) files.set(name, upload);
    // A form has an empty field for a file that its user didn't choose.
    else if (isFileType(type) && !value && (file === undefined || values.get(file) === '')) continue;
    else if (value === undefined)
      throw Problem.field('json', `gives ${name} no "value", and no "file" that names a file of the form`);
    else parameters.set(name, type === 'boolean' ? /^true$/i.test(String(value)) : value);
  }
  return { parameters: Object.fromEntries(parameters), ...(files.size > 0 && { files: Object.fromEntries(files) }) };
}
