import { sha256 } from '../../../platform/crypto/digest';
import { BUILT_IN_LABELS } from '../../syntax/label-expression';
import { MARKER_PARAMETER } from '../../syntax/marker';
import { withDeclarativeParameters } from '../declarative-parameters';
import {
  append,
  appendClone,
  child,
  children,
  type Element,
  ensure,
  parseXml,
  remove,
  textOf,
  writeXml,
} from '../dom/xml';
import { forgetDeclaredRule, prepareDiscarder } from '../facts/discard-rule';
import { DECLARATIVE_TRACKER, SCRIPTED_TRACKER } from '../facts/job-triggers';
import { leaveOrderToScheduler } from '../facts/order-rules';
import { removeRequiredResources } from '../facts/required-resources';
import { replaceLabelParameters } from '../label-parameters';
import {
  DEFINITION_TAGS,
  definitionElements,
  definitionList,
  definitionName,
  definitionType,
  isFileType,
  PARAMETERS_PROPERTY,
  type ParameterType,
} from '../parameter-definitions';
import { addParameter, isAddedParameter } from './added-parameters';
import { prepareTriggers } from './copy-triggers';
import { admitUser } from './own-permissions';
import { type OwnershipStamp, withStamp } from './ownership-stamp';
import { fitPluginValues, type PluginValue } from './plugin-values';

/* Turns a job's `config.xml` into the copy that is pushed to a controller. */

export interface JobCopySpec {
  configXml: string;
  stamp: OwnershipStamp;
  triggerToken: string;
  /** Parameters to declare unless the job does. */
  declare: Record<string, ParameterType>;
  pluginValues?: PluginValue[];
  /** Our user on the controller. */
  username?: string;
  /** The job's builds run again elsewhere if the controller dies. */
  mayRerun: boolean;
}

const NO_RESUME = 'org.jenkinsci.plugins.workflow.job.properties.DisableResumeJobProperty';

/**
 * Whether the definition must make way for ours. A value may have been checked against another list of choices, and
 * Jenkins would answer 500 to it. It would drop a file for a text parameter, and text for a file parameter.
 */
function mayNotTake(definition: Element, declare: JobCopySpec['declare']): boolean {
  const [name, type] = [definitionName(definition), definitionType(definition)];
  if (!Object.hasOwn(declare, name)) return false;
  return type === 'choice' || (type !== declare[name] && [type, declare[name]].some(isFileType));
}

function declareParameters(
  root: Element,
  declare: JobCopySpec['declare'],
  defaults: Record<string, string>,
  live: Element | undefined,
): void {
  const list = definitionList(root);
  // As on one Jenkins, what the script declared in earlier builds holds for the next.
  const learned = (live ? definitionElements(live) : []).filter((element) => !isAddedParameter(element));
  const byName = new Map(learned.map((definition) => [definitionName(definition), definition]));
  remove(children(list).filter((element) => byName.has(definitionName(element))));
  for (const definition of byName.values()) appendClone(list, definition);
  remove(children(list).filter((element) => mayNotTake(element, declare)));
  const declared = new Set(children(list).map(definitionName));
  const strings = Object.fromEntries(
    [MARKER_PARAMETER, ...Object.keys(defaults)].map((name) => [name, 'string' as const]),
  );
  for (const [name, type] of Object.entries<ParameterType>({ ...strings, ...declare })) {
    if (declared.has(name)) continue;
    if (isFileType(type)) {
      addParameter(list, DEFINITION_TAGS[type], name);
      continue;
    }
    const tag = DEFINITION_TAGS[type === 'boolean' || type === 'password' ? type : 'string'];
    addParameter(list, tag, name, type === 'boolean' ? 'false' : Object.hasOwn(defaults, name) ? defaults[name] : '');
  }
}

function preparePipeline(root: Element, spec: JobCopySpec, live: Element | undefined): void {
  const actions = ensure(root, 'actions');
  remove(children(actions, SCRIPTED_TRACKER));
  // With this tracker, a `properties` step replaces our parameters, which would otherwise hide the step's defaults, and
  // leaves the other properties alone.
  append(ensure(actions, SCRIPTED_TRACKER, 'jobPropertyDescriptors'), 'string', PARAMETERS_PROPERTY);
  const tracker = children(child(live, 'actions'), DECLARATIVE_TRACKER).at(-1);
  if (tracker) {
    remove(children(actions, DECLARATIVE_TRACKER));
    appendClone(actions, tracker);
  }
  forgetDeclaredRule(root);
  // A rerun elsewhere must not be joined by a resumed run here.
  if (spec.mayRerun) ensure(root, 'properties', NO_RESUME);
}

/** The job as a controller gets it. `liveXml` is the same version's copy, whose script may have declared parameters. */
export function makeCopy(spec: JobCopySpec, liveXml?: string): string {
  const live = liveXml === undefined ? undefined : parseXml(liveXml);
  const root = withDeclarativeParameters(parseXml(spec.configXml));
  const pipeline = root.tagName === 'flow-definition';
  ensure(root, 'description').textContent = withStamp(textOf(root, 'description'), spec.stamp);
  ensure(root, 'authToken').textContent = spec.triggerToken;
  ensure(root, 'disabled').textContent = 'false';
  const defaults = prepareTriggers(root, Object.keys(spec.declare), spec.mayRerun, live);
  // The fleet has matched the label; the controller need not carry it, and must not pass the build to an agent.
  if (pipeline) remove(children(root, 'assignedNode'));
  else {
    ensure(root, 'assignedNode').textContent = BUILT_IN_LABELS.join(' || ');
    ensure(root, 'canRoam').textContent = 'false';
  }
  if (root.tagName === 'matrix-project') {
    // A matrix's parent build waits for ever on a label expression. With no label and no roaming, it takes the built-in
    // node.
    remove(children(root, 'assignedNode'));
    // Jenkins answers 500 if one of these is missing.
    for (const list of ['axes', 'builders', 'publishers', 'buildWrappers']) ensure(root, list);
  }
  // Otherwise the build only triggers a build of each module, and succeeds whatever becomes of those.
  if (root.tagName === 'maven2-moduleset') ensure(root, 'aggregatorStyleBuild').textContent = 'true';
  prepareDiscarder(root);
  leaveOrderToScheduler(root);
  declareParameters(root, spec.declare, defaults, pipeline ? live : undefined);
  replaceLabelParameters(root);
  removeRequiredResources(root);
  fitPluginValues(root, spec.pluginValues ?? []);
  if (spec.username) admitUser(root, spec.username);
  if (pipeline) preparePipeline(root, spec, live);
  return writeXml(root);
}

/**
 * A hash of a copy that changes only when someone edits it. It ignores the empty `<actions/>` that a first build adds.
 */
export const fingerprintOf = (xml: string): string => sha256(xml.replace(/(?<!\s)\s*<actions\/>/, ''));
