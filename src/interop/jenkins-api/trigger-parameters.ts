import { z } from 'zod';
import { readJsonBody } from '../../gateway/http/json-body';
import { Problem } from '../../gateway/http/problem';
import { parseInput } from '../../gateway/http/validation.pipe';
import { RESERVED_PARAMETERS } from '../../jenkins/syntax/marker';
import { parameterType, parameterValue } from '../../jobs/parameters';
import type { JobVersion } from '../../jobs/versions/job-version.entity';
import type { RequestValues } from './http/request-values';

export const CRUMB_FIELD = 'Jenkins-Crumb';

const entry = z.object({ name: z.string(), value: parameterValue.optional() });
/** What Jenkins' own page posts to `build`. A single parameter may come without its list. */
const submittedForm = z.object({ parameter: z.preprocess((given) => [given ?? []].flat(), z.array(entry)) });

type Entries = [string, unknown][];

/**
 * A pipeline's script may declare parameters that its `config.xml` doesn't. Otherwise Jenkins ignores an undeclared
 * name, and so do we.
 */
const acceptsParameter = ({ facts }: JobVersion, name: string) =>
  facts.parameters.some((declared) => declared.name === name) ||
  (facts.openParameters && ![...RESERVED_PARAMETERS, CRUMB_FIELD].includes(name));

function entriesOfJsonForm(version: JobVersion, json = ''): Entries {
  if (!json && version.facts.parameters.length > 0)
    throw new Problem(400, 'invalid', 'The job has parameters. Use buildWithParameters, or send the field "json".');
  const form = parseInput(submittedForm, readJsonBody(Buffer.from(json), 'application/json') ?? {}, 'json');
  return form.parameter
    .filter(({ name }) => acceptsParameter(version, name))
    .map(({ name, value }) => {
      if (value !== undefined) return [name, value];
      throw Problem.field('json', `gives ${name} no "value". A file can't be sent with a build; pass its URL`);
    });
}

function entriesOfValues(version: JobVersion, values: RequestValues): Entries {
  if (version.facts.parameters.length === 0 && !version.facts.openParameters)
    throw new Problem(400, 'invalid', 'The job has no parameters. Use build in place of buildWithParameters.');
  return values.names.filter((name) => acceptsParameter(version, name)).map((name) => [name, values.get(name)]);
}

/** The parameters of a trigger, as Jenkins would read them: any word but "true" is false. */
export function triggerParametersIn(
  values: RequestValues,
  version: JobVersion,
  withParameters: boolean,
): Record<string, unknown> {
  if (!/^0*(ms|secs?)?$/.test(values.get('delay')?.trim() ?? ''))
    throw Problem.field('delay', 'must be 0: a build starts as soon as it has a slot', 501, 'not_offered');
  const entries = withParameters ? entriesOfValues(version, values) : entriesOfJsonForm(version, values.get('json'));
  const typed = (name: string, value: unknown) =>
    parameterType(version, name) === 'boolean' ? /^true$/i.test(String(value)) : value;
  return Object.fromEntries(entries.map(([name, value]) => [name, typed(name, value)]));
}
