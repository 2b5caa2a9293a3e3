import { Problem } from '../gateway/http/problem';
import { MAX_LABEL_LENGTH } from '../jenkins/syntax/label-expression';
import { wellFormed } from '../platform/text/well-formed';
import { quoted } from '../platform/text/words';
import type { BuildRequirements } from './node-fit';
import { defaultsOf, isSecret, type ParameterValues } from './parameters';
import type { JobVersion } from './versions/job-version.entity';

// Which lockable resources a build of a job needs before it can start.

/** So many of the resources with these names, or of those that match a label expression. 0 stands for all. */
export type Want = ({ names: string[] } | { label: string }) & { quantity: number };

/** `refusal` says why the build can never have them. */
export type WantedResources = { want: Want; variable: string; timeoutMs: number } | { refusal: string };

/** As Jenkins reads them: `$NAME`, `${NAME}`, and `$$` for a `$`. */
const REFERENCE = /\$(?:(\w+)|\{([\w.]+)\}|\$)/g;

/** The form in which names are compared. */
export const resourceNameOf = (text: string): string => wellFormed(text).trim().normalize('NFC');
export const isResourceName = (name: string): boolean => name.length <= 255 && !/\p{Cc}/u.test(name);
export const RESOURCE_NAME_RULE = 'must be one line of at most 255 characters';

/** A build's environment ignores letter case. */
const parameterNamed = ({ facts }: JobVersion, name = '') =>
  facts.parameters.find((it) => it.name.toLowerCase() === name.toLowerCase())?.name;

function referencedParameters(version: JobVersion): string[] {
  const { names = '', label = '', number = '' } = version.facts.resources ?? {};
  return [...`${names} ${label} ${number}`.matchAll(REFERENCE)].flatMap(
    ([, bare, braced]) => parameterNamed(version, bare ?? braced) ?? [],
  );
}

function wantOf(version: JobVersion, given: ParameterValues = {}): Want | null {
  const { names = '', label = '', number = '' } = version.facts.resources ?? {};
  const values = { ...defaultsOf(version), ...given };
  const expand = (text: string) =>
    resourceNameOf(
      text.replace(REFERENCE, (whole, bare?: string, braced?: string) => {
        const name = parameterNamed(version, bare ?? braced);
        return whole === '$$' ? '$' : name ? String(values[name] ?? '') : whole;
      }),
    );
  const quantity = /^\d{1,9}$/.test(expand(number)) ? Number(expand(number)) : 0;
  if (expand(label)) return { label: expand(label), quantity };
  const named = [...new Set(names.split(/\s+/).map(expand))].filter(Boolean);
  return named.length > 0 ? { names: named, quantity } : null;
}

function faultOf(want: Want | null): string | undefined {
  if (want && 'label' in want && want.label.length > MAX_LABEL_LENGTH)
    return `the label of its resources is over the limit of ${MAX_LABEL_LENGTH} characters`;
  const wrong = want && 'names' in want && want.names.find((name) => !isResourceName(name));
  return wrong ? `the name of its resource ${quoted(wrong)} ${RESOURCE_NAME_RULE}` : undefined;
}

/** Builds that want different resources can start at different times, so the values that choose them make the lane too. */
export function withResourceValues(
  { resourceValues: _ofEarlierBuild, ...requires }: BuildRequirements,
  version: JobVersion,
  values: ParameterValues,
): BuildRequirements {
  const names = referencedParameters(version);
  if (names.length === 0) return requires;
  for (const name of names) {
    const field = `parameters.${name}`;
    if (isSecret(version, name)) throw Problem.field(field, "chooses the build's resources, so it can't be a secret");
    if (String(values[name] ?? '').length > MAX_LABEL_LENGTH)
      throw Problem.field(field, `is over the limit of ${MAX_LABEL_LENGTH} characters`);
  }
  const resourceValues = Object.fromEntries(
    names.flatMap((name) => (Object.hasOwn(values, name) ? [[name, String(values[name])]] : [])),
  );
  const fault = faultOf(wantOf(version, resourceValues));
  if (fault) throw Problem.field('parameters', `make a build that can't start: ${fault}`);
  return { ...requires, resourceValues };
}

/** For a build with these stored `requires`. Undefined if it needs none. */
export function wantedResourcesOf(version: JobVersion, requires: string): WantedResources | undefined {
  if (!version.facts.resources) return undefined;
  const { refusal, variable, timeoutMs } = version.facts.resources;
  if (refusal) return { refusal: `its job ${refusal}, and then submit the build again` };
  const { resourceValues } = JSON.parse(requires) as BuildRequirements;
  if (!resourceValues && referencedParameters(version).length > 0)
    return { refusal: "an earlier release accepted it, and didn't record its resources. Cancel it, and rebuild it" };
  const want = wantOf(version, resourceValues);
  const fault = faultOf(want);
  return fault ? { refusal: fault } : want ? { want, variable, timeoutMs } : undefined;
}
