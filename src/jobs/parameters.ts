import { z } from 'zod';
import { type FieldError, Problem } from '../gateway/http/problem';
import {
  defaultValues,
  isFileType,
  type ParameterDefinition,
  type ParameterType,
} from '../jenkins/job-xml/parameter-definitions';
import { FLEET_VARIABLES, isPushParameter, RESERVED_PARAMETERS } from '../jenkins/syntax/marker';
import type { JobVersion } from './versions/job-version.entity';

const KB = 1024;
const bytesOf = (value: unknown) => Buffer.byteLength(String(value));

export const parameterValue = z.union([z.string(), z.number(), z.boolean()], 'must be text, a number, true or false');
export type ParameterValues = Record<string, z.infer<typeof parameterValue>>;

export const parameterName = z
  .string()
  .min(1)
  .max(255)
  .regex(/^[^=\p{Cc}]*$/u, 'must not hold "=" or control characters');

export const parametersInput = z
  .unknown()
  .refine(
    (given) => !given || typeof given !== 'object' || Object.keys(given).length <= 200,
    'is over the limit of 200 parameters',
  )
  .pipe(
    z
      .record(
        parameterName,
        parameterValue.refine((value) => bytesOf(value) <= 100 * KB, 'is over the limit of 100 KB for a value'),
      )
      .refine(
        (values) => bytesOf(Object.values(values).join('')) <= 256 * KB,
        'is over the limit of 256 KB for all values together',
      ),
  )
  .meta({ type: 'object', additionalProperties: { type: ['string', 'number', 'boolean'] } });

const ownValue = <Value>(table: Record<string, Value> | undefined, name: string) =>
  table && Object.hasOwn(table, name) ? table[name] : undefined;

/**
 * The parameter's type as `config.xml` declares it, or else as the script does, if that is known. The script's
 * `password` overrides both.
 */
export function parameterType(
  { facts, learned }: Pick<JobVersion, 'facts' | 'learned'>,
  name: string,
): ParameterType | undefined {
  // What was learnt may stem from an earlier version's script.
  const ofScript = ownValue(facts.scriptParameters, name) ?? ownValue(learned?.parameters, name);
  if (ofScript === 'password') return ofScript;
  return facts.parameters.find((declared) => declared.name === name)?.type ?? ofScript;
}

/** The names of the parameters that are known to take a file, whether `config.xml` or the script declares them. */
export function fileParameterNames(version: Pick<JobVersion, 'facts' | 'learned'>): string[] {
  const { facts, learned } = version;
  const ofScript = facts.openParameters ? Object.keys({ ...facts.scriptParameters, ...learned?.parameters }) : [];
  const names = new Set([...facts.parameters.map(({ name }) => name), ...ofScript]);
  return [...names].filter((name) => isFileType(parameterType(version, name)));
}

/** The parameter's choices in `config.xml`, and its choices in the script's last run, which may have changed since. */
export const choiceLists = ({ facts, learned }: JobVersion, name: string): string[][] =>
  [facts.parameters.find((declared) => declared.name === name)?.choices, ownValue(learned?.choices, name)].filter(
    (choices) => choices !== undefined,
  );

export const isSecret = (version: Pick<JobVersion, 'policy' | 'facts' | 'learned'>, name: string): boolean =>
  version.policy.secretParameters.includes(name) || parameterType(version, name) === 'password';

/**
 * Whether the script may declare the parameter, and has not been seen to. Until it has, the value counts as secret,
 * unless it is a boolean.
 */
export const isUntyped = (version: JobVersion, name: string, value?: unknown): boolean =>
  version.facts.openParameters &&
  typeof value !== 'boolean' &&
  !parameterType(version, name) &&
  !isSecret(version, name);

/** The defaults that `config.xml` gives, without those of passwords. */
export const defaultsOf = (version: JobVersion): ParameterValues =>
  defaultValues(version.facts.parameters.filter(({ name }) => !isSecret(version, name)));

/** Whether some of the job's defaults are known only from a run, as a script or a plugin gives them. */
export const hasRuntimeDefaults = ({ facts }: JobVersion): boolean =>
  facts.openParameters || facts.parameters.some(({ type }) => type === 'other');

/** Jenkins takes anything but `true` as false, and answers an unlisted choice with a bare 500. */
function valueError(
  { type, choices }: Pick<Partial<ParameterDefinition>, 'type' | 'choices'>,
  value: unknown,
): string | null {
  if (isFileType(type)) return 'is a file parameter; send a file for it, not a value';
  if (type === 'boolean' && !/^(true|false)$/i.test(String(value))) return 'must be true or false';
  if (choices && !choices.includes(String(value))) return `must be one of: ${choices.join(', ')}`;
  return null;
}

function undeclared(name: string, declared: ParameterDefinition[]): string {
  const near = declared.find((other) => other.name.toLowerCase() === name.trim().toLowerCase());
  if (near) return `is not declared; write it as "${near.name}"`;
  return declared.length > 0
    ? `is not declared; the parameters are ${declared.map((other) => other.name).join(', ')}`
    : 'is not declared; there are no parameters here';
}

/**
 * Throws a `Problem` that lists each wrong value. `otherwise` gives the error, if any, for a name that isn't declared.
 */
export function checkValues(
  values: ParameterValues,
  declared: ParameterDefinition[],
  otherwise: (name: string, value: unknown) => string | null = (name) => undeclared(name, declared),
): void {
  const errors = Object.entries(values).flatMap(([name, value]): FieldError[] => {
    const definition = declared.find((other) => other.name === name);
    const message = definition ? valueError(definition, value) : otherwise(name, value);
    return message ? [{ field: `parameters.${name}`, message }] : [];
  });
  if (errors.length > 0) throw Problem.fields(errors);
}

const RESERVED = 'is a name that the scheduler itself sends; use another';

const isReserved = ({ policy }: JobVersion, name: string) =>
  [...RESERVED_PARAMETERS, ...(policy.fleetBuildNumber ? FLEET_VARIABLES : [])].includes(name) || isPushParameter(name);

/** Why the job takes no file for this parameter, or null if it may. */
export function fileError(version: JobVersion, name: string): string | null {
  const { parameters, openParameters } = version.facts;
  const type = parameterType(version, name);
  const isDeclared = parameters.some((it) => it.name === name);
  if (!isDeclared && !openParameters) return undeclared(name, parameters);
  // An earlier release has learnt a script's file parameter as `other`.
  const isUnsure = type === 'other' && !isDeclared;
  if (type && !isFileType(type) && !isUnsure) return 'is a file, and the parameter takes a value';
  if (isSecret(version, name))
    return "is among the job's secretParameters, and a file can't be hidden; use credentials";
  return !type && isReserved(version, name) ? RESERVED : null;
}

/** Checks the names of a submission's files against the job version, and against the `values` that come with them. */
export function checkFiles(version: JobVersion, names: string[], values: ParameterValues): void {
  const errors = names.flatMap((name) => {
    const message = fileError(version, name) ?? (Object.hasOwn(values, name) && 'is given both a file and a value');
    return message ? { field: `files.${name}`, message } : [];
  });
  if (errors.length > 0) throw Problem.fields(errors);
}

/** Checks a submission's values against the job version. Jenkins would drop an undeclared parameter in silence. */
export function checkParameters(version: JobVersion, values: ParameterValues): void {
  const { parameters, openParameters } = version.facts;
  if (!openParameters) return checkValues(values, parameters);
  const declared = parameters.map((it) => ({
    ...it,
    choices: it.choices && [...new Set(choiceLists(version, it.name).flat())],
  }));
  checkValues(values, declared, (name, value) =>
    isReserved(version, name)
      ? RESERVED
      : valueError({ type: parameterType(version, name), choices: ownValue(version.learned?.choices, name) }, value),
  );
}
