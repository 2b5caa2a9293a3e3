import { InvalidInput } from '../../../platform/text/invalid-input';
import { quoted } from '../../../platform/text/words';
import { namePatternOf } from '../../syntax/name-pattern';
import { child, children, descendants, type Element, ensure, remove, textOf } from '../dom/xml';
import { DECLARATIVE_TRACKER, SCRIPTED_TRACKER } from './job-triggers';
import { propertiesInScript, type ScriptTrigger } from './script-triggers';

/* Reads what a job says about running beside other builds. One controller would see only its own, so the scheduler applies it. */

export const NO_CONCURRENCY = 'org.jenkinsci.plugins.workflow.job.properties.DisableConcurrentBuildsJobProperty';
const THROTTLE = 'hudson.plugins.throttleconcurrents.ThrottleJobProperty';
const BLOCKER = 'hudson.plugins.buildblocker.BuildBlockerProperty';
const BLOCK_FLAGS = { upstream: 'blockBuildWhenUpstreamBuilding', downstream: 'blockBuildWhenDownstreamBuilding' };
const DEFAULT_STRATEGY = 'hudson.matrix.DefaultMatrixExecutionStrategyImpl';

/** How many builds may run at a time. As in Jenkins, 0 means no limit. */
export interface ThrottleLimits {
  maxTotal: number;
  maxPerNode: number;
}

/** The property of Throttle Concurrent Builds. */
export interface Throttle {
  /** Null if its categories limit the job. */
  own: ThrottleLimits | null;
  /** Its builds count in these, even if it has limits of its own. */
  categories: string[];
  /** Jenkins applies no limit per node to a Pipeline or to the parent build of a matrix, which take no executor. */
  takesExecutor: boolean;
  /** Builds that agree in these parameters run one at a time. An empty list stands for all. */
  sameParameters?: string[];
}

/** The property of the Build Blocker plugin. */
export interface BuildBlocker {
  patterns: string[];
  /** Only builds on the same node block it. */
  perNode: boolean;
  /** Waiting builds block it too. */
  scansQueue: boolean;
}

/** The job properties that order builds. */
export interface OrderRules {
  /** False for a plain `disableConcurrentBuilds()`. */
  abortPrevious?: boolean;
  throttle?: Throttle;
  blocker?: BuildBlocker;
}

/** Each field is absent where it would be empty. */
export interface OrderFacts {
  own?: OrderRules;
  /** What its script declares, as far as the file shows. That holds until a run shows what it does declare. */
  script?: OrderRules;
  /** It waits while a job that is this to it builds. */
  blockedBy?: (keyof typeof BLOCK_FLAGS)[];
  /** The jobs that Parameterized Trigger starts, as they are written. They are downstream of it too. */
  starts?: string[];
}

type Values = ScriptTrigger['values'];

const unlessEmpty = <T extends object>(value: T): T | undefined =>
  Object.values(value).some((inner) => inner !== undefined) ? value : undefined;
const wordsOf = (text: string | null | undefined, separator: RegExp) => [
  ...new Set((text ?? '').split(separator).flatMap((word) => word.trim() || [])),
];
const isOn = (values: Values, name: string) => values.get(name)?.trim() === 'true';

function throttleOf(values: Values, kind: string): Throttle | undefined {
  const ofConfigurations = kind === 'matrix-project' && isOn(values, 'throttleMatrixConfigurations');
  const ofBuilds = kind !== 'matrix-project' || values.get('throttleMatrixBuilds')?.trim() !== 'false';
  if (!isOn(values, 'throttleEnabled') || !(ofBuilds || ofConfigurations)) return undefined;
  const limit = (name: string) => Math.max(0, Number.parseInt(values.get(name) ?? '') || 0);
  const categories = wordsOf(`${values.get('categories') ?? ''}\n${values.get('category') ?? ''}`, /\n/);
  const option = values.get('throttleOption')?.trim() ?? (categories.length > 0 ? 'category' : 'project');
  return {
    own:
      option === 'category'
        ? null
        : { maxTotal: limit('maxConcurrentTotal'), maxPerNode: limit('maxConcurrentPerNode') },
    categories,
    takesExecutor: ofConfigurations || !['flow-definition', 'matrix-project'].includes(kind),
    ...(isOn(values, 'limitOneJobWithMatchingParams') && {
      sameParameters: wordsOf(values.get('paramsToUseForLimit'), /[\s,]/),
    }),
  };
}

function blockerOf(values: Values): BuildBlocker | undefined {
  const choice = (name: string) => values.get(name)?.trim().toUpperCase() ?? '';
  const [level, patterns] = [choice('blockLevel'), wordsOf(values.get('blockingJobs'), /\n/)];
  if (!isOn(values, 'useBuildBlocker') || !['GLOBAL', 'NODE'].includes(level) || patterns.length === 0)
    return undefined;
  return { patterns, perNode: level === 'NODE', scansQueue: ['ALL', 'BUILDABLE'].includes(choice('scanQueueFor')) };
}

/** A property with a computed argument is left out, as only a run can tell what it says. */
function rulesOf(properties: ScriptTrigger[], kind: string): OrderRules {
  const find = (type: string, symbol: string) =>
    properties.find(
      ({ name, values }) =>
        (name === symbol || `.${type}`.endsWith(`.${name}`)) && ![...values.values()].includes(null),
    )?.values;
  const [serial, throttling, blocking] = [
    find(NO_CONCURRENCY, 'disableConcurrentBuilds'),
    find(THROTTLE, 'throttleJobProperty'),
    find(BLOCKER, 'buildBlocker'),
  ];
  const [throttle, blocker] = [throttling && throttleOf(throttling, kind), blocking && blockerOf(blocking)];
  return {
    ...(serial && { abortPrevious: isOn(serial, 'abortPrevious') }),
    ...(throttle && { throttle }),
    ...(blocker && { blocker }),
  };
}

/** Gives a property the form that it has in a script, where a list is its items on lines of their own. */
function asWritten(property: Element): ScriptTrigger {
  const fields = [...children(property), ...children(child(property, 'matrixOptions'))];
  const valueOf = (field: Element) => {
    const items = descendants(field).filter(({ tagName }) => tagName === 'string');
    return field.tagName === 'categories' ? items.map((item) => textOf(item)).join('\n') : textOf(field);
  };
  return { name: property.tagName, values: new Map(fields.map((field) => [field.tagName, valueOf(field)])) };
}

const propertiesOf = (root: Element) =>
  children(child(root, 'properties')).filter(({ tagName }) => Object.hasOwn(RULE_OF_CLASS, tagName));

const RULE_OF_CLASS: Record<string, keyof OrderRules> = {
  [NO_CONCURRENCY]: 'abortPrevious',
  [THROTTLE]: 'throttle',
  [BLOCKER]: 'blocker',
};

/** The rules that properties of these classes state. */
export const orderRulesAmong = (classes: string[]): (keyof OrderRules)[] =>
  classes.flatMap((name) => RULE_OF_CLASS[name] ?? []);

/** The rules in a job's XML. */
export const activeOrderRules = (root: Element): OrderRules => rulesOf(propertiesOf(root).map(asWritten), root.tagName);

export function readOrderFacts(root: Element): OrderFacts | undefined {
  const tracked = [
    ...children(child(root, 'actions', DECLARATIVE_TRACKER, 'jobProperties')),
    ...children(child(root, 'actions', SCRIPTED_TRACKER, 'jobPropertyDescriptors')),
  ].map((it) => textOf(it).trim());
  const properties = propertiesOf(root).map(asWritten);
  const [own, ofScript] = [false, true].map((isTracked) =>
    rulesOf(
      properties.filter(({ name }) => tracked.includes(name) === isTracked),
      root.tagName,
    ),
  );
  const inline = rulesOf(propertiesInScript(textOf(root, 'definition', 'script')), root.tagName);
  const blockedBy = (['upstream', 'downstream'] as const).filter(
    (end) => root.tagName !== 'flow-definition' && textOf(root, BLOCK_FLAGS[end]).trim() === 'true',
  );
  const starts = descendants(root)
    .filter(({ tagName }) => /^hudson\.plugins\.parameterizedtrigger\.\w*BuildTriggerConfig$/.test(tagName))
    .flatMap((config) => wordsOf(textOf(config, 'projects'), /,/));
  return unlessEmpty({
    own: unlessEmpty({ ...own }),
    script: unlessEmpty({ ...ofScript, ...inline }),
    blockedBy: unlessEmpty(blockedBy),
    starts: unlessEmpty(starts),
  });
}

/** A category counts a matrix's configurations, and we count its builds. The two agree if a build runs one at a time. */
function mustRunSequentially(root: Element): boolean {
  const { throttle } = activeOrderRules(root);
  return root.tagName === 'matrix-project' && Boolean(throttle?.takesExecutor && throttle.categories.length);
}

const strategyOf = (root: Element) => child(root, 'executionStrategy')?.getAttribute('class') ?? DEFAULT_STRATEGY;

/** Throws `InvalidInput` for a rule that the scheduler can't apply as Jenkins does. */
export function checkOrderRules(root: Element, { own, script }: OrderFacts = {}): void {
  const pattern = [own, script].flatMap((it) => it?.blocker?.patterns ?? []).find((it) => !namePatternOf(it));
  if (pattern)
    throw new InvalidInput(
      `is blocked by the jobs that match ${quoted(pattern)}, a pattern that the scheduler can't apply. ` +
        'Write one name on each line, with ".*" for any text',
    );
  if (mustRunSequentially(root) && strategyOf(root) !== DEFAULT_STRATEGY)
    throw new InvalidInput(
      "throttles its configurations by category, which needs the classic execution strategy. Use that, or throttle the matrix's builds",
    );
}

/** The elements that the scheduler applies in the controller's place. */
export const orderElements = (root: Element): Element[] => [
  ...propertiesOf(root).filter((it) => it.tagName !== NO_CONCURRENCY || isOn(asWritten(it).values, 'abortPrevious')),
  ...Object.values(BLOCK_FLAGS).flatMap((flag) => children(root, flag)),
];

/** Takes the rules out of a copy. Otherwise Jenkins would abort a build a second time, or block one that has its slot. */
export function leaveOrderToScheduler(root: Element): void {
  if (mustRunSequentially(root) && strategyOf(root) === DEFAULT_STRATEGY) {
    ensure(root, 'executionStrategy').setAttribute('class', DEFAULT_STRATEGY);
    ensure(root, 'executionStrategy', 'runSequentially').textContent = 'true';
  }
  remove(orderElements(root));
}
