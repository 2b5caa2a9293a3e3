import { PARAMETERS_PROPERTY } from '../config/parameters';
import { child, childrenOf, element, setChild, textOf, type XmlElement } from '../config/xml';
import { PIPELINE_TRIGGERS } from '../model/item';
import type { Context } from './context';
import { parametersXml, parameterXml, propertyXml, stringList, triggersXml, triggerXml } from './symbols';
import type { EvaluatedCall } from './values';

/* How a Pipeline script changes its own job's properties. */

const TRACKER = 'org.jenkinsci.plugins.workflow.multibranch.JobPropertyTrackerAction';
const DECLARATIVE_ACTION = 'org.jenkinsci.plugins.pipeline.modeldefinition.actions.DeclarativeJobAction';
const DECLARATIVE_TRACKER =
  'org.jenkinsci.plugins.pipeline.modeldefinition.actions.DeclarativeJobPropertyTrackerAction';

const typeOf = ({ name }: XmlElement) => name;
const nameOf = (definition: XmlElement) => textOf(definition, 'name') ?? '';
const strings = (tracker: XmlElement | undefined, list: string) => childrenOf(tracker, list).map(({ text }) => text);

/**
 * The `properties` step. It removes the types that its tracker lists. With no tracker it removes nothing, unless the
 * previous build called it too: then it removes everything.
 */
export function setProperties({ run, thread, jenkins }: Context, properties: EvaluatedCall[]): void {
  const { job, record } = run;
  const added = properties.map(propertyXml);
  thread.once(() => {
    const actions = job.ensureActions();
    const tracker = child(actions, TRACKER);
    const previous = job.runs.findLast((each) => each.number < run.number && each.finished);
    const tracked = strings(tracker, 'jobPropertyDescriptors');
    const removesAll = !tracker && previous?.record.pipeline?.calledProperties;
    const kept = removesAll ? [] : job.properties.filter(({ name }) => !tracked.includes(name));
    setChild(job.config, element('properties', [...kept, ...added]));
    // The step saves the job before it sets its tracker.
    job.save();
    const saved = jenkins.settings.traits.servesConfigFromMemory ? undefined : jenkins.writeConfig(job);
    setChild(actions, element(TRACKER, [stringList('jobPropertyDescriptors', added.map(typeOf))]));
    if (record.pipeline) record.pipeline.calledProperties = true;
    job.save(saved);
    run.save();
    jenkins.queue.maintain();
  });
}

export interface Declared {
  options: EvaluatedCall[];
  parameters: EvaluatedCall[];
  triggers: EvaluatedCall[];
}

/** Declarative merges by name or type, and removes only what it declared in an earlier build. */
export function mergeDeclared({ run, thread }: Context, declared: Declared): void {
  const { job } = run;
  const options = declared.options.map(propertyXml);
  const parameters = declared.parameters.map(parameterXml);
  const triggers = declared.triggers.map(triggerXml);
  thread.once(() => {
    const actions = job.ensureActions();
    const tracker = child(actions, DECLARATIVE_TRACKER);
    const foreign = (existing: XmlElement[], own: XmlElement[], list: string, key: typeof typeOf) => {
      const replaced = [...strings(tracker, list), ...own.map(key)];
      return existing.filter((each) => !replaced.includes(key(each)));
    };
    const definitions = childrenOf(job.property(PARAMETERS_PROPERTY), 'parameterDefinitions');
    const allParameters = [...parameters, ...foreign(definitions, parameters, 'parameters', nameOf)];
    const existingTriggers = childrenOf(job.property(PIPELINE_TRIGGERS), 'triggers');
    const allTriggers = [...triggers, ...foreign(existingTriggers, triggers, 'triggers', typeOf)];
    const others = job.properties.filter(({ name }) => name !== PARAMETERS_PROPERTY && name !== PIPELINE_TRIGGERS);
    const merged = [
      ...foreign(others, options, 'jobProperties', typeOf),
      ...(allTriggers.length > 0 ? [triggersXml(allTriggers)] : []),
      ...(allParameters.length > 0 ? [parametersXml(allParameters)] : []),
      ...options,
    ];
    const lists = [
      stringList('jobProperties', options.map(typeOf)),
      stringList('triggers', triggers.map(typeOf)),
      stringList('parameters', parameters.map(nameOf)),
      element('options'),
    ];
    setChild(job.config, element('properties', merged));
    setChild(actions, element(DECLARATIVE_ACTION));
    setChild(actions, element(DECLARATIVE_TRACKER, lists));
    job.save();
  });
}
