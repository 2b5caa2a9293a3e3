import type { BuildDto } from '../../../builds/lifecycle/builds.dto';
import {
  isFileType,
  type ParameterDefinition,
  type ParameterType,
} from '../../../jenkins/job-xml/parameter-definitions';
import { visibleTo } from '../../../jenkins/syntax/api-tree';
import { showParameters } from '../../../jobs/job-view';
import { isSecret, parameterType } from '../../../jobs/parameters';
import type { JobVersion } from '../../../jobs/versions/job-version.entity';
import { HIDDEN } from '../../../platform/text/hidden';
import { itemPathOf } from '../item-tree';
import { Bean } from './bean';

// A build's `actions` and a job's parameter definitions, as Jenkins shows them.

const CLASS_OF: Record<ParameterType, string> = {
  string: 'hudson.model.String',
  text: 'hudson.model.Text',
  boolean: 'hudson.model.Boolean',
  choice: 'hudson.model.Choice',
  password: 'hudson.model.Password',
  other: 'hudson.model.String',
  file: 'hudson.model.File',
  base64File: 'io.jenkins.plugins.file_parameters.Base64File',
  stashedFile: 'io.jenkins.plugins.file_parameters.StashedFile',
};

interface Parameter {
  name: string;
  type: ParameterType;
  /** Undefined for a password. For a file, its name. */
  value?: string | boolean;
}

function parameterOf(version: JobVersion, name: string, given: unknown): Parameter {
  if (isSecret(version, name) || given === HIDDEN) return { name, type: 'password' };
  const type = parameterType(version, name) ?? 'string';
  return { name, type, value: type === 'boolean' ? /^true$/i.test(String(given)) : String(given) };
}

const valueBean = ({ name, type, value }: Parameter) =>
  new Bean(
    `${CLASS_OF[type === 'choice' ? 'string' : type]}ParameterValue`,
    { name, value: isFileType(type) ? undefined : value },
    { visibility: { name: 3, value: 4 } },
  );

/**
 * The parameters of a job's `config.xml`, and those that its script is known to declare, whose defaults only a
 * controller knows.
 */
export function parameterDefinitionsOf(version: JobVersion): ParameterDefinition[] {
  const { facts, learned } = version;
  const ofScript = Object.entries({ ...learned?.parameters, ...facts.scriptParameters })
    .filter(([name]) => !facts.parameters.some((declared) => declared.name === name))
    .map(([name, type]) => ({
      name,
      type,
      description: '',
      default: null,
      choices: type === 'choice' ? learned?.choices[name] : undefined,
    }));
  return [...showParameters(version), ...ofScript];
}

/** A list of one property, or an empty list for a job without parameters. */
export function parametersProperty(version: JobVersion): Bean[] {
  const parameterDefinitions = parameterDefinitionsOf(version).map(({ name, default: given, description, choices }) => {
    const parameter = parameterOf(version, name, given);
    const className = `${CLASS_OF[parameter.type]}ParameterDefinition`;
    const defaultParameterValue = given === null && parameter.type !== 'password' ? null : valueBean(parameter);
    const fields = {
      defaultParameterValue,
      description: description || null,
      name,
      type: className.split('.').at(-1),
      choices: parameter.type === 'choice' ? choices : undefined,
    };
    return new Bean(className, fields, visibleTo(3));
  });
  const property = new Bean('hudson.model.ParametersDefinitionProperty', { parameterDefinitions }, visibleTo(2));
  return parameterDefinitions.length > 0 ? [property] : [];
}

/** Jenkins also lists the passwords that were left at their defaults. */
function parametersOf({ parameters, files }: BuildDto, version: JobVersion): Parameter[] {
  const declared = version.facts.parameters.map(({ name }) => [name, null] as const);
  const fileNames = Object.entries(files).map(([name, file]) => [name, file.name] as const);
  return [...new Map<string, unknown>([...declared, ...Object.entries(parameters), ...fileNames])]
    .filter(([name, value]) => value !== null || isSecret(version, name))
    .map(([name, value]) => parameterOf(version, name, value));
}

/** A queue item's `params`. */
export const parametersText = (build: BuildDto, version: JobVersion): string =>
  parametersOf(build, version)
    .map(({ name, value = '****' }) => `\n${name}=${value}`)
    .join('');

type Caused = Pick<BuildDto, 'cause' | 'requestedBy' | 'submittedBy'>;

export function causeOf({ cause: { type, message, remote, upstream }, requestedBy, submittedBy }: Caused) {
  const caused = (kind: string, shortDescription: string, fields = {}) => ({
    kind,
    fields: { shortDescription, ...fields },
  });
  if (type === 'timer') return caused('hudson.triggers.TimerTrigger$TimerTriggerCause', 'Started by timer');
  if (type === 'push') return caused('hudson.triggers.SCMTrigger$SCMTriggerCause', `Started by a ${message}`);
  if (upstream) {
    const { job, number } = upstream;
    const fields = { upstreamBuild: number, upstreamProject: job, upstreamUrl: itemPathOf(job) };
    return caused(
      'hudson.model.Cause$UpstreamCause',
      `Started by upstream project "${job}" build number ${number}`,
      fields,
    );
  }
  if (remote) {
    const { address: addr, note } = remote;
    return caused(
      'hudson.model.Cause$RemoteCause',
      `Started by remote host ${addr}${note ? ` with note: ${note}` : ''}`,
      { addr, note },
    );
  }
  const user = requestedBy ?? submittedBy;
  return caused('hudson.model.Cause$UserIdCause', `Started by user ${user}`, { userId: user, userName: user });
}

function checkoutOf({ attempts }: BuildDto): Bean[] {
  const { commit, repository } = attempts.at(-1) ?? {};
  const lastBuiltRevision = new Bean(undefined, { SHA1: commit }, visibleTo(999));
  const fields = { lastBuiltRevision, remoteUrls: repository ? [repository] : [] };
  return commit ? [new Bean('hudson.plugins.git.util.BuildData', fields, visibleTo(999))] : [];
}

export function actionsOf(build: BuildDto, version: JobVersion): Bean[] {
  const parameters = parametersOf(build, version).map(valueBean);
  const { kind, fields } = causeOf(build);
  return [
    ...(parameters.length > 0 ? [new Bean('hudson.model.ParametersAction', { parameters }, visibleTo(2))] : []),
    new Bean('hudson.model.CauseAction', { causes: [new Bean(kind, fields, visibleTo(3))] }, visibleTo(2)),
    ...checkoutOf(build),
  ];
}
