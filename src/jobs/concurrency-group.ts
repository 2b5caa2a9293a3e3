import { Problem } from '../gateway/http/problem';
import { digest } from '../platform/crypto/digest';
import { oneLine } from '../platform/text/words';
import { isSecret, isUntyped, type ParameterValues } from './parameters';
import type { JobVersion } from './versions/job-version.entity';
import { orderRuleOf } from './versions/order-of-version';

const MAX_LENGTH = 255;
/** `$$`, `${NAME}`, `$NAME`, or a `$` that is none of these. */
const REFERENCE = /\$(?:(\$)|\{([^{}]+)\}|([\p{L}\p{N}_]+))?/gu;

type Version = Pick<JobVersion, 'policy' | 'facts' | 'learned'>;

const fill = (template: string, textOf: (name: string) => string) =>
  template.replace(REFERENCE, (_, dollar?: string, braced?: string, bare?: string) => {
    const name = braced ?? bare;
    if (name) return textOf(name);
    if (dollar) return dollar;
    throw Problem.field(
      'concurrency.group',
      'has a "$" that names no parameter; write $NAME, ${NAME}, or $$ for a "$"',
    );
  });

function valueOf({ facts }: Version, values: ParameterValues, name: string) {
  const declared = facts.parameters.find((each) => each.name === name);
  return Object.hasOwn(values, name) ? values[name] : (declared?.default ?? declared?.choices?.[0]);
}

const showsSecret = (name: string) => `the password ${name}, which a group's name would show`;

/** Refuses a job whose concurrency group names a password, or a parameter that the job lacks. */
export function checkGroupTemplate(version: Version): void {
  const { parameters, openParameters } = version.facts;
  fill(version.policy.concurrency?.group ?? '', (name) => {
    if (isSecret(version, name)) throw Problem.field('concurrency.group', `names ${showsSecret(name)}`);
    if (openParameters || parameters.some((declared) => declared.name === name)) return '';
    const known = parameters.map((declared) => declared.name).join(', ') || 'none';
    throw Problem.field('concurrency.group', `names "${name}", which is no parameter of the job; it has ${known}`);
  });
}

/**
 * The group of the builds that a throttle lets run only one at a time, for having the same parameters. Null if a value isn't
 * known or may not be shown. Jenkins takes any two passwords for the same.
 */
function sameParametersGroupOf(version: JobVersion, values: ParameterValues): string | null {
  const listed = orderRuleOf(version, 'throttle')?.sameParameters;
  if (!listed) return null;
  const { facts, learned } = version;
  const known = { ...learned?.parameters, ...facts.scriptParameters, ...values };
  const names = [...new Set([...facts.parameters.map(({ name }) => name), ...Object.keys(known)])]
    .filter((name) => (listed.length === 0 || listed.includes(name)) && !isSecret(version, name))
    .sort();
  const pairs = names.map((name) => [name, valueOf(version, values, name)] as const);
  if (pairs.some(([name, value]) => value === undefined || isUntyped(version, name, value))) return null;
  const texts = pairs.map((pair) => pair.join('='));
  return `${oneLine(texts.join(', ')) || 'no parameters'} (${digest(version.jobId, texts).slice(0, 8)})`;
}

/** The concurrency group of a build with these values, or null if the job has none. */
export function groupNameOf(version: JobVersion, values: ParameterValues): string | null {
  const template = version.policy.concurrency?.group;
  if (!template) return sameParametersGroupOf(version, values);
  const name = fill(template, (parameter) => {
    const field = `parameters.${parameter}`;
    if (isSecret(version, parameter))
      throw Problem.field(field, `is ${showsSecret(parameter)}; change the job's group`);
    const text = String(valueOf(version, values, parameter) ?? '').trim();
    if (!text) throw Problem.field(field, `needs a value, as the job's concurrency group is "${template}"`);
    if (/\p{Cc}/u.test(text)) throw Problem.field(field, "must be one line, as it names the job's concurrency group");
    return text;
  }).normalize('NFC');
  if (name.length > MAX_LENGTH)
    throw Problem.field('parameters', `give the group "${template}" a name over the limit of ${MAX_LENGTH} characters`);
  return name;
}
