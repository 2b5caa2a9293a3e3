import { Problem } from '../gateway/http/problem';
import { isSecret, type ParameterValues } from './parameters';
import type { JobVersion } from './versions/job-version.entity';

const MAX_LENGTH = 255;
/** `$$`, `${NAME}`, `$NAME`, or a `$` that is none of these. */
const REFERENCE = /\$(?:(\$)|\{([^{}]+)\}|([\p{L}\p{N}_]+))?/gu;

type Version = Pick<JobVersion, 'policy' | 'facts' | 'learned'>;

const fill = (template: string, valueOf: (name: string) => string) =>
  template.replace(REFERENCE, (_, dollar?: string, braced?: string, bare?: string) => {
    const name = braced ?? bare;
    if (name) return valueOf(name);
    if (dollar) return dollar;
    throw Problem.field(
      'concurrency.group',
      'has a "$" that names no parameter; write $NAME, ${NAME}, or $$ for a "$"',
    );
  });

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

/** The concurrency group of a build with these values, or null if the job has none. */
export function groupNameOf(version: Version, values: ParameterValues): string | null {
  const template = version.policy.concurrency?.group;
  if (!template) return null;
  const name = fill(template, (parameter) => {
    const field = `parameters.${parameter}`;
    if (isSecret(version, parameter))
      throw Problem.field(field, `is ${showsSecret(parameter)}; change the job's group`);
    const declared = version.facts.parameters.find((each) => each.name === parameter);
    const given = Object.hasOwn(values, parameter) ? values[parameter] : (declared?.default ?? declared?.choices?.[0]);
    const text = String(given ?? '').trim();
    if (!text) throw Problem.field(field, `needs a value, as the job's concurrency group is "${template}"`);
    if (/\p{Cc}/u.test(text)) throw Problem.field(field, "must be one line, as it names the job's concurrency group");
    return text;
  }).normalize('NFC');
  if (name.length > MAX_LENGTH)
    throw Problem.field('parameters', `give the group "${template}" a name over the limit of ${MAX_LENGTH} characters`);
  return name;
}
