import { sha256 } from '../platform/secrets';
import { prepareTriggers } from './copy-triggers';
import { withDeclarativeParameters } from './declarative-parameters';
import { forgetDeclaredRule, prepareDiscarder } from './discard-rule';
import { effectiveElements, isDisabled, NO_CONCURRENCY } from './job-facts';
import { DECLARATIVE_TRACKER, PIPELINE_TRIGGERS, SCRIPTED_TRACKER } from './job-triggers';
import { BUILT_IN_LABELS } from './label-expression';
import { MARKER_PARAMETER } from './marker';
import {
  defaultValues,
  DEFINITION_TAGS,
  definitionElements,
  definitionList,
  definitionName,
  PARAMETERS_PROPERTY,
  type ParameterDefinition,
  type ParameterType,
  readDefinition,
} from './parameter-definitions';
import { type Stamp, stamped, stampIn } from './stamp';
import { adopt, append, child, children, type Element, ensure, parseXml, remove, textOf, writeXml } from './xml';

/** What a Jenkinsfile declared when it last ran. */
export interface Declared {
  parameters: Record<string, ParameterType>;
  choices: Record<string, string[]>;
  serial: boolean;
  /** It has called `properties`. */
  rewrites: boolean;
}

export interface CopyRecipe {
  configXml: string;
  stamp: Stamp;
  triggerToken: string;
  /** Parameters to declare unless the job does. */
  declare: Record<string, ParameterType>;
  /** Its builds run again elsewhere if the controller dies. */
  mayRerun: boolean;
}

const OURS = 'Set by Jenkins Scheduler.';
const NO_RESUME = 'org.jenkinsci.plugins.workflow.job.properties.DisableResumeJobProperty';

const isOurs = (definition: Element) => textOf(definition, 'description') === OURS;

/** A job as it stands on a controller. */
export class LiveJob {
  readonly root: Element;
  readonly stamp: Stamp | null;

  constructor(
    readonly xml: string,
    actualName: string,
  ) {
    this.root = parseXml(xml);
    this.stamp = stampIn(textOf(this.root, 'description'), actualName);
  }

  get disabled(): boolean {
    return isDisabled(this.root);
  }

  get hasMarker(): boolean {
    return definitionElements(this.root).some((element) => definitionName(element) === MARKER_PARAMETER);
  }

  get hasTriggers(): boolean {
    return children(child(this.root, 'properties'), PIPELINE_TRIGGERS).some(
      (it) => children(child(it, 'triggers')).length > 0,
    );
  }

  /** What a Jenkinsfile has told this controller by running. */
  get declared(): Declared {
    const definitions = this.ownDefinitions;
    return {
      parameters: Object.fromEntries(definitions.map(({ name, type }) => [name, type])),
      choices: Object.fromEntries(definitions.flatMap(({ name, choices }) => (choices ? [[name, choices]] : []))),
      serial: Boolean(child(this.root, 'properties', NO_CONCURRENCY)),
      rewrites: !this.hasMarker,
    };
  }

  /** What its script reads for a parameter that a run was not given. */
  get defaults(): Record<string, string | boolean> {
    return defaultValues(this.ownDefinitions);
  }

  private get ownDefinitions(): ParameterDefinition[] {
    return definitionElements(this.root)
      .filter((element) => !isOurs(element))
      .map(readDefinition);
  }

  /** The classes of `sent` that Jenkins dropped, as it does in silence when their plugin is missing. */
  dropped(sent: string): string[] {
    const kept = partsOf(this.root);
    const wanted = partsOf(parseXml(sent));
    // Jenkins writes a renamed class under its new name, so only a list that got shorter has lost anything.
    return [...wanted].flatMap(([list, classes]) => {
      const there = kept.get(list) ?? [];
      return there.length < classes.length ? classes.filter((name) => !there.includes(name)) : [];
    });
  }
}

const LISTS = [
  'builders',
  'prebuilders',
  'postbuilders',
  'publishers',
  'buildWrappers',
  'reporters',
  'parameterDefinitions',
  'extensions',
  'axes',
];

/** The parts of a job that decide what its builds do, by the list that holds them. */
function partsOf(root: Element): Map<string, string[]> {
  const parts = new Map<string, string[]>();
  const add = (list: string, names: string[]) => parts.set(list, [...(parts.get(list) ?? []), ...names]);
  for (const element of effectiveElements(root)) {
    const type = element.getAttribute('class');
    if (LISTS.includes(element.tagName))
      add(
        element.tagName,
        children(element).map(({ tagName }) => tagName),
      );
    if (['scm', 'definition'].includes(element.tagName) && type && type !== 'hudson.scm.NullSCM')
      add(element.tagName, [type]);
  }
  return parts;
}

function declareParameters(
  root: Element,
  declare: CopyRecipe['declare'],
  defaults: Record<string, string>,
  live: LiveJob | undefined,
): void {
  const list = definitionList(root);
  // As on one Jenkins, what the script declared in earlier builds holds for the next.
  for (const definition of live ? definitionElements(live.root).filter((element) => !isOurs(element)) : []) {
    remove(children(list).filter((element) => definitionName(element) === definitionName(definition)));
    adopt(list, definition);
  }
  // This list of choices may not be the one that the value was checked by, and Jenkins would answer 500.
  remove(children(list, DEFINITION_TAGS.choice).filter((element) => Object.hasOwn(declare, definitionName(element))));
  const declared = new Set(children(list).map(definitionName));
  const strings = Object.fromEntries([MARKER_PARAMETER, ...Object.keys(defaults)].map((name) => [name, 'string']));
  for (const [name, type] of Object.entries({ ...strings, ...declare })) {
    if (declared.has(name)) continue;
    const definition = append(list, DEFINITION_TAGS[type === 'boolean' || type === 'password' ? type : 'string']);
    append(definition, 'name', name);
    append(definition, 'description', OURS);
    append(
      definition,
      'defaultValue',
      type === 'boolean' ? 'false' : Object.hasOwn(defaults, name) ? defaults[name] : '',
    );
  }
}

function preparePipeline(root: Element, recipe: CopyRecipe, live: LiveJob | undefined): void {
  const actions = ensure(root, 'actions');
  remove(children(actions, SCRIPTED_TRACKER));
  // With this, a `properties` step replaces our parameters, which would hide its defaults, and leaves the rest.
  append(ensure(actions, SCRIPTED_TRACKER, 'jobPropertyDescriptors'), 'string', PARAMETERS_PROPERTY);
  for (const tracker of children(child(live?.root, 'actions'), DECLARATIVE_TRACKER)) {
    remove(children(actions, DECLARATIVE_TRACKER));
    adopt(actions, tracker);
  }
  forgetDeclaredRule(root);
  // A rerun elsewhere must not be joined by a resumed run here.
  if (recipe.mayRerun) ensure(root, 'properties', NO_RESUME);
}

/** The job as a controller gets it. `live` is the same version's copy, whose script may have declared parameters. */
export function makeCopy(recipe: CopyRecipe, live?: LiveJob): string {
  const root = withDeclarativeParameters(parseXml(recipe.configXml));
  const pipeline = root.tagName === 'flow-definition';
  ensure(root, 'description').textContent = stamped(textOf(root, 'description'), recipe.stamp);
  ensure(root, 'authToken').textContent = recipe.triggerToken;
  ensure(root, 'disabled').textContent = 'false';
  const defaults = prepareTriggers(root, Object.keys(recipe.declare), recipe.mayRerun, live?.root);
  // The fleet has matched the label; the controller need not carry it, and must not pass the build to an agent.
  if (pipeline) remove(children(root, 'assignedNode'));
  else {
    ensure(root, 'assignedNode').textContent = BUILT_IN_LABELS.join(' || ');
    ensure(root, 'canRoam').textContent = 'false';
  }
  if (root.tagName === 'matrix-project') {
    // Its parent build waits for ever on a label expression. With none, and no roaming, it takes the built-in node.
    remove(children(root, 'assignedNode'));
    // Jenkins answers 500 if one of these is missing.
    for (const list of ['axes', 'builders', 'publishers', 'buildWrappers']) ensure(root, list);
  }
  // Otherwise the build only triggers a build of each module, and succeeds whatever becomes of those.
  if (root.tagName === 'maven2-moduleset') ensure(root, 'aggregatorStyleBuild').textContent = 'true';
  prepareDiscarder(root);
  declareParameters(root, recipe.declare, defaults, pipeline ? live : undefined);
  if (pipeline) preparePipeline(root, recipe, live);
  return writeXml(root);
}

/** Stays the same until someone changes the job. Its first build only adds an empty list of actions. */
export const fingerprintOf = (xml: string): string => sha256(xml.replace(/\s*<actions\/>/, ''));
