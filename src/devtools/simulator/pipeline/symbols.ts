import { PARAMETERS_PROPERTY } from '../config/parameters';
import { element, type XmlElement } from '../config/xml';
import { Unsupported } from '../execution/run-thread';
import { BUILD_DISCARDER, DISABLE_CONCURRENT, DISABLE_RESUME, PIPELINE_TRIGGERS } from '../model/item';
import { asCall, type EvaluatedCall, listOf, show } from './values';

/* Turns a script's parameters, triggers and properties into the XML that Jenkins stores for them. */

const PARAMETER_TYPES = new Map(
  Object.entries({
    string: 'String',
    text: 'Text',
    booleanParam: 'Boolean',
    choice: 'Choice',
    password: 'Password',
    file: 'File',
    base64File: 'Base64File',
    stashedFile: 'StashedFile',
  }),
);
const TRIGGER_TYPES = new Map(Object.entries({ cron: 'TimerTrigger', pollSCM: 'SCMTrigger' }));

export const PROPERTY_SYMBOLS = [
  'parameters',
  'pipelineTriggers',
  'disableConcurrentBuilds',
  'disableResume',
  'buildDiscarder',
];

/** Calls that describe something for a step to use, and do nothing themselves. */
export const SYMBOLS = [
  ...PROPERTY_SYMBOLS,
  ...PARAMETER_TYPES.keys(),
  ...TRIGGER_TYPES.keys(),
  'upstream',
  'lastSuccessful',
  'specific',
  'logRotator',
  'scmGit',
];

export function parameterXml(parameter: EvaluatedCall): XmlElement {
  const type = PARAMETER_TYPES.get(parameter.name) ?? /(\w+)ParameterDefinition$/.exec(parameter.name)?.[1];
  if (!type) throw new Unsupported(`the parameter type ${parameter.name}`);
  const optional = (key: string) => (parameter.named.has(key) ? [element(key, parameter.text(key) ?? '')] : []);
  const fields = [element('name', show(parameter.main('name'))), ...['description', 'defaultValue'].flatMap(optional)];
  const choices = listOf(parameter.named.get('choices')).flatMap((each) => show(each).split('\n'));
  if (type === 'Choice') fields.push(stringList('choices', choices));
  const owner = /.File$/.test(type) ? 'io.jenkins.plugins.file__parameters' : 'hudson.model';
  return element(`${owner}.${type}ParameterDefinition`, [...fields, ...optional('trim')]);
}

export function triggerXml(trigger: EvaluatedCall): XmlElement {
  if (trigger.name === 'upstream') {
    return element('jenkins.triggers.ReverseBuildTrigger', [
      element('spec', ''),
      element('upstreamProjects', show(trigger.main('upstreamProjects'))),
      element('threshold', [element('name', trigger.text('threshold') ?? 'SUCCESS')]),
    ]);
  }
  const type = TRIGGER_TYPES.get(trigger.name);
  if (!type) throw new Unsupported(`the trigger ${trigger.name}`);
  return element(`hudson.triggers.${type}`, [element('spec', show(trigger.main('spec')))]);
}

export function propertyXml(property: EvaluatedCall): XmlElement {
  const entries = (key: string) => listOf(property.main(key)).map(asCall);
  switch (property.name) {
    case 'parameters':
      return parametersXml(entries('parameterDefinitions').map(parameterXml));
    case 'pipelineTriggers':
      return triggersXml(entries('triggers').map(triggerXml));
    case 'disableConcurrentBuilds':
      return element(DISABLE_CONCURRENT, [element('abortPrevious', String(property.flag('abortPrevious')))]);
    case 'disableResume':
      return element(DISABLE_RESUME);
    case 'buildDiscarder': {
      const rotator = asCall(property.main('strategy'));
      const names = ['daysToKeep', 'numToKeep', 'artifactDaysToKeep', 'artifactNumToKeep'];
      const limits = names.map((name) => element(name, rotator.text(`${name}Str`) || '-1'));
      return element(BUILD_DISCARDER, [element('strategy', limits, { class: 'hudson.tasks.LogRotator' })]);
    }
    default:
      throw new Unsupported(`the job property ${property.name}`);
  }
}

export const parametersXml = (definitions: XmlElement[]) =>
  element(PARAMETERS_PROPERTY, [element('parameterDefinitions', definitions)]);

export const triggersXml = (triggers: XmlElement[]) => element(PIPELINE_TRIGGERS, [element('triggers', triggers)]);

export function stringList(name: string, values: string[]): XmlElement {
  const strings = values.map((value) => element('string', value));
  return element(name, strings);
}
