import { MARKER_PARAMETER } from '../../syntax/marker';
import { child, children, type Element, ensure, parseXml, textOf, writeXml } from '../dom/xml';
import { declaredRule, type DiscardRule, raiseDiscardDays } from '../facts/discard-rule';
import { effectiveElements, isDisabled } from '../facts/job-facts';
import { activeTriggers, PIPELINE_TRIGGERS, type StartTriggers } from '../facts/job-triggers';
import { activeOrderRules, type OrderRules } from '../facts/order-rules';
import {
  CREDENTIALS_TAG,
  defaultValues,
  definitionElements,
  definitionName,
  type ParameterType,
  readDefinition,
} from '../parameter-definitions';
import { isAddedParameter } from './added-parameters';
import { type OwnershipStamp, readStamp, withStamp } from './ownership-stamp';

/* Reads and edits a job's `config.xml` as a controller has it now. */

/** What a Jenkinsfile declared when it last ran. */
export interface ScriptDeclarations {
  parameters: Record<string, ParameterType>;
  choices: Record<string, string[]>;
  /** The default ids of its credentials parameters, by name, if it has any. */
  credentials?: Record<string, string>;
  serial: boolean;
  /** Absent until a run has shown them. */
  order?: OrderRules;
  /** The script has called `properties`. */
  rewrites: boolean;
}

/** A job as it stands on a controller. */
export interface LiveJob {
  xml: string;
  rootTag: string;
  stamp: OwnershipStamp | null;
  disabled: boolean;
  hasMarker: boolean;
  hasTriggers: boolean;
  /** The triggers in the job's XML. */
  starts: StartTriggers;
  /** What the job's Jenkinsfile declared when it last ran on this controller. */
  declared: ScriptDeclarations;
  /** The values that the job's script gets for parameters that a run was not given. */
  defaults: Record<string, string | boolean>;
  /** The rule that the job's script has set with `buildDiscarder`. Undefined if it has set none. */
  declaredRule: DiscardRule | null | undefined;
  /** The classes that were pushed and are now missing. Jenkins silently drops a class whose plugin it lacks. */
  dropped: string[];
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
  const parts = new Map([...LISTS, 'scm', 'definition'].map((list): [string, string[]] => [list, []]));
  for (const element of effectiveElements(root)) {
    const [list, type] = [parts.get(element.tagName), element.getAttribute('class')];
    if (LISTS.includes(element.tagName)) for (const { tagName } of children(element)) list?.push(tagName);
    else if (type && type !== 'hudson.scm.NullSCM') list?.push(type);
  }
  return parts;
}

function droppedOf(sent: Element, live: Element): string[] {
  const kept = partsOf(live);
  // Jenkins writes a renamed class under its new name, so only a list that got shorter has lost anything.
  const dropped = [...partsOf(sent)].flatMap(([list, classes]) => {
    const there = kept.get(list) ?? [];
    const names = new Set(there);
    return there.length < classes.length ? classes.filter((name) => !names.has(name)) : [];
  });
  return [...new Set(dropped)];
}

/** `sent` is the file that was just pushed there. */
export function readCopy(xml: string, actualName: string, sent?: string): LiveJob {
  const root = parseXml(xml);
  const elements = definitionElements(root);
  const own = elements.filter((element) => !isAddedParameter(element));
  const definitions = own.map(readDefinition);
  const credentials = own
    .filter(({ tagName }) => tagName === CREDENTIALS_TAG)
    .map((it) => [definitionName(it), textOf(it, 'defaultValue')] as const);
  const hasMarker = elements.some((element) => definitionName(element) === MARKER_PARAMETER);
  const order = activeOrderRules(root);
  return {
    xml,
    rootTag: root.tagName,
    stamp: readStamp(textOf(root, 'description'), actualName),
    disabled: isDisabled(root),
    hasMarker,
    hasTriggers: children(child(root, 'properties'), PIPELINE_TRIGGERS).some(
      (it) => children(child(it, 'triggers')).length > 0,
    ),
    starts: activeTriggers(root),
    declared: {
      parameters: Object.fromEntries(definitions.map(({ name, type }) => [name, type])),
      choices: Object.fromEntries(definitions.flatMap(({ name, choices }) => (choices ? [[name, choices]] : []))),
      ...(credentials.length > 0 && { credentials: Object.fromEntries(credentials) }),
      serial: order.abortPrevious === false,
      order,
      rewrites: !hasMarker,
    },
    defaults: defaultValues(definitions),
    declaredRule: declaredRule(root),
    dropped: sent === undefined ? [] : droppedOf(parseXml(sent), root),
  };
}

export function restamped(xml: string, stamp: OwnershipStamp): string {
  const root = parseXml(xml);
  ensure(root, 'description').textContent = withStamp(textOf(root, 'description'), stamp);
  return writeXml(root);
}

/** The copy with its discarder's ages raised to `days`, or null if none was lower. */
export function withRaisedDays(xml: string, days: number | null): string | null {
  const root = parseXml(xml);
  return raiseDiscardDays(root, days) ? writeXml(root) : null;
}
