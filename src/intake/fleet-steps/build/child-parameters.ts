import { z } from 'zod';
import { isFileType } from '../../../jenkins/job-xml/parameter-definitions';
import { isSchedulerParameter } from '../../../jenkins/syntax/marker';
import { isSecret, parameterType, parameterValue, type ParameterValues } from '../../../jobs/parameters';
import type { JobVersion } from '../../../jobs/versions/job-version.entity';

export const passedParameter = z.object({
  name: z.string(),
  type: z.enum(['string', 'text', 'boolean', 'password', 'file']),
  value: parameterValue,
});
export type PassedParameter = z.infer<typeof passedParameter>;

/** Jenkins has a name of the parent's `secretParameters` as a plain text, and would pass it on as one. */
export const withSecretsOf = ({ version }: { version: JobVersion }, passed: PassedParameter[]): PassedParameter[] =>
  passed.map((it) =>
    ['string', 'text'].includes(it.type) && isSecret(version, it.name) ? { ...it, type: 'password' } : it,
  );

/**
 * The values that a child gets, as on one Jenkins: the last of a name counts, a text is true only if it says so, and a name
 * that the job doesn't declare is dropped. A script that passes on all of its own `params` passes ours too.
 */
export function valuesForChild(
  passed: PassedParameter[],
  version: JobVersion,
): { values: ParameterValues; files: [name: string, base64: string][]; passwords: string[]; dropped: string[] } {
  const { parameters, openParameters } = version.facts;
  const isDeclared = (name: string) => parameters.some((it) => it.name === name);
  const last = [...new Map(passed.map((it) => [it.name, it])).values()];
  const own = last.filter(({ name }) => isDeclared(name) || !isSchedulerParameter(name));
  const kept = own.filter(({ name }) => openParameters || isDeclared(name));
  const valueOf = ({ name, value }: PassedParameter) =>
    parameterType(version, name) === 'boolean' ? String(value).toLowerCase() === 'true' : value;
  // A `base64File` and a text are the same variable to a build, so the child's declaration decides.
  const isFile = ({ name, type, value }: PassedParameter) => {
    const declared = parameterType(version, name);
    if (!declared) return type === 'file';
    return declared === 'base64File' || (isFileType(declared) && (type === 'file' || value === ''));
  };
  return {
    files: kept.filter((it) => isFile(it) && it.value !== '').map(({ name, value }) => [name, String(value)]),
    values: Object.fromEntries(kept.filter((it) => !isFile(it)).map((it) => [it.name, valueOf(it)])),
    passwords: kept.filter(({ name, type }) => type === 'password' || isSecret(version, name)).map(({ name }) => name),
    dropped: own.filter((it) => !kept.includes(it)).map(({ name }) => name),
  };
}
