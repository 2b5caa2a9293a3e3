import { filesOf, type StoredFile } from '../../builds/lifecycle/build-files';
import { type ParameterColumns, passwordNames } from '../../builds/lifecycle/build-parameters.service';
import type { BuildWithJob } from '../../builds/lifecycle/build.entity';
import { readCause } from '../../builds/lifecycle/cause';
import type { PluginValue } from '../../jenkins/job-xml/copy/plugin-values';
import type { ParameterType } from '../../jenkins/job-xml/parameter-definitions';
import { type FLEET_VARIABLES, PROCESS_KILLER_COOKIE, PUSH_VARIABLES } from '../../jenkins/syntax/marker';
import { choiceLists, isSecret, parameterType, type ParameterValues } from '../../jobs/parameters';
import type { JobVersion } from '../../jobs/versions/job-version.entity';

export interface TriggerValues {
  values: Record<string, string>;
  /** What the copy must declare beyond its `config.xml`, or Jenkins would drop or refuse the value. */
  declare: Record<string, ParameterType>;
  pluginValues: PluginValue[];
  files: { parameter: string; type: ParameterType; name: string; stored: StoredFile }[];
}

type BuildIdentity = Pick<BuildWithJob, 'id' | 'job' | 'number'>;

function fleetVariables(
  { id, job, number }: BuildIdentity,
  publicUrl: string,
): Record<(typeof FLEET_VARIABLES)[number], string> {
  return {
    BUILD_NUMBER: String(number),
    BUILD_ID: String(number),
    BUILD_TAG: `jenkins-${job.replaceAll('/', '-')}-${number}`,
    BUILD_DISPLAY_NAME: `#${number}`,
    BUILD_URL: `${publicUrl}/builds/${id}/`,
  };
}

function pushVariables(build: Pick<BuildWithJob, 'cause'>): Record<string, string> {
  const { push } = readCause(build);
  if (!push) return {};
  return { [PUSH_VARIABLES.ref]: push.ref, [PUSH_VARIABLES.commit]: push.commit };
}

function triggerFiles(build: Pick<BuildWithJob, 'files'>, version: JobVersion): TriggerValues['files'] {
  return Object.entries(filesOf(build)).map(([parameter, stored]) => {
    const type = parameterType(version, parameter) ?? 'file';
    // A script may pass bytes without a name, and Jenkins' own parameter would not put those in the workspace.
    const name = stored.name || (type === 'file' ? parameter : '');
    // A build gets the name in its environment, where every kind of job expands `$NAME`.
    return { parameter, type, stored, name: version.policy.expandParameters ? name : name.replaceAll('$', '$$$$') };
  });
}

/**
 * The values of a trigger as Jenkins must get them. `pin` has those that fix the commit (the pushed one, or that of the
 * first attempt), and those that name the build's lockable resources. Without a `publicUrl` there are none that
 * stand in for the run's own number and address.
 */
export function triggerValues(
  build: BuildIdentity & ParameterColumns & Pick<BuildWithJob, 'cause' | 'byAdmin' | 'files'>,
  { given, defaults }: Record<'given' | 'defaults', ParameterValues>,
  version: JobVersion,
  publicUrl: string | null,
  pin: Record<string, string>,
): TriggerValues {
  const { facts, policy } = version;
  const passwords = passwordNames(build);
  const entries = Object.entries({ ...defaults, ...given }).map(([name, value]) => {
    const type = parameterType(version, name) ?? (typeof value === 'boolean' ? 'boolean' : 'string');
    const text = type === 'boolean' ? String(value).toLowerCase() : String(value);
    // Outside Pipelines Jenkins expands `$NAME` in a value, and reads `$$` as `$`. A default is meant to be expanded.
    const literal =
      facts.kind !== 'pipeline' &&
      !policy.expandParameters &&
      Object.hasOwn(given, name) &&
      ['string', 'text', 'password'].includes(type);
    return {
      name,
      type: passwords.includes(name) || isSecret(version, name) ? 'password' : type,
      text: literal ? text.replaceAll('$', '$$$$') : text,
    } as const;
  });
  // A build's environment ignores letter case.
  const takenNames = new Set([...facts.parameters, ...entries].map(({ name }) => name.toUpperCase()));
  const cookie = facts.kind !== 'pipeline' &&
    facts.concurrent && { [PROCESS_KILLER_COOKIE.name]: PROCESS_KILLER_COOKIE.text };
  const fleet = Object.entries(
    policy.fleetBuildNumber && publicUrl ? { ...fleetVariables(build, publicUrl), ...cookie } : {},
  )
    .filter(([name]) => !takenNames.has(name))
    .map(([name, text]) => ({ name, type: 'string', text }) as const);
  // A branch's name may hold a `$`, and every kind of job expands that in its environment.
  const pushed = Object.entries({ ...pushVariables(build), ...pin }).map(
    ([name, text]) => ({ name, type: 'string', text: text.replaceAll('$', '$$$$') }) as const,
  );
  const all = [...entries, ...fleet, ...pushed];
  const files = triggerFiles(build, version);
  const undeclared = [...all, ...files.map(({ parameter, type }) => ({ name: parameter, type, text: '' }))].filter(
    ({ name, text }) =>
      !facts.parameters.some((declared) => declared.name === name) ||
      choiceLists(version, name).some((choices) => !choices.includes(text)),
  );
  const usual = new Map(Object.entries(version.learned?.credentials ?? {}));
  const isSent = (name: string) => all.some((it) => it.name === name);
  const leftAtDefault = [...usual].filter(([name]) => !isSent(name)).map(([name, text]) => ({ name, text }));
  return {
    values: Object.fromEntries(all.map(({ name, text }) => [name, text])),
    declare: Object.fromEntries(undeclared.map(({ name, type }) => [name, type])),
    pluginValues: [...entries.filter(({ type }) => type === 'other'), ...leftAtDefault].map(({ name, text }) => ({
      name,
      value: text,
      byAdmin: build.byAdmin && isSent(name),
      usualCredentials: usual.get(name),
    })),
    files,
  };
}
