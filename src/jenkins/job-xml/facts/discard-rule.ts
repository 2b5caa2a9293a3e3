import { child, children, type Element, ensure, remove, textOf } from '../dom/xml';
import { DECLARATIVE_TRACKER, SCRIPTED_TRACKER } from './job-triggers';

/* Reads and adjusts a job's build discarder, which Jenkins calls `LogRotator`. */

const PROPERTY = 'jenkins.model.BuildDiscarderProperty';
const LOG_ROTATOR = 'hudson.tasks.LogRotator';
/** A copy keeps at least this many executions, so that each result is read before the controller discards it. */
const MIN_KEPT_EXECUTIONS = 100;

/** How long artifacts are kept: the lower of the limits for builds and for artifacts. Null means no limit. */
export interface DiscardRule {
  builds: number | null;
  days: number | null;
  /** Whether the rule also applies to the last successful and the last stable build. */
  removeLastBuild: boolean;
}

/** Jenkins takes the first property, and the old `<logRotator>` only if there is none. */
function rotatorOf(root: Element, property = child(root, 'properties', PROPERTY)): Element | undefined {
  const rotator = property ? child(property, 'strategy') : child(root, 'logRotator');
  return (rotator?.getAttribute('class') ?? LOG_ROTATOR) === LOG_ROTATOR ? rotator : undefined;
}

function limitOf(rotator: Element, name: string): number | null {
  const text = textOf(rotator, name).trim();
  return /^\d{1,10}$/.test(text) ? Number(text) : null;
}

function ruleOf(rotator: Element | undefined): DiscardRule | null {
  if (!rotator) return null;
  const lowest = (...names: string[]) => {
    const limits = names.flatMap((name) => limitOf(rotator, name) ?? []);
    return limits.length > 0 ? Math.min(...limits) : null;
  };
  const [builds, days] = [lowest('numToKeep', 'artifactNumToKeep'), lowest('daysToKeep', 'artifactDaysToKeep')];
  const removeLastBuild = textOf(rotator, 'removeLastBuild').trim().toLowerCase() === 'true';
  return builds === null && days === null ? null : { builds, days, removeLastBuild };
}

/** The entries by which Pipeline notes that a script has set the property. */
const trackerEntries = (root: Element): Element[] =>
  [
    ...children(child(root, 'actions', SCRIPTED_TRACKER, 'jobPropertyDescriptors')),
    ...children(child(root, 'actions', DECLARATIVE_TRACKER, 'jobProperties')),
  ].filter((entry) => textOf(entry).trim() === PROPERTY);

/** The rule that is the job's setting, and not left over from a run of its script. */
export const configuredDiscardRule = (root: Element): DiscardRule | null =>
  trackerEntries(root).length > 0 ? null : ruleOf(rotatorOf(root));

/** The rule that a script has set with `buildDiscarder`, or undefined if none has. `properties` adds its own last. */
export function declaredRule(root: Element): DiscardRule | null | undefined {
  const property = children(child(root, 'properties'), PROPERTY).at(-1);
  return property && trackerEntries(root).length > 0 ? ruleOf(rotatorOf(root, property)) : undefined;
}

/** Makes the discarder of a job's copy safe. Call it before the copy's trackers are replaced. */
export function prepareDiscarder(root: Element): void {
  // A rule that the script had set is removed: the next run sets it again, and may keep more.
  if (trackerEntries(root).length > 0) remove(children(child(root, 'properties'), PROPERTY));
  const rotator = rotatorOf(root);
  if (!rotator) return;
  // Jenkins reads a missing `daysToKeep` or `numToKeep` as 0, and then discards every build.
  const [days, builds] = [limitOf(rotator, 'daysToKeep'), limitOf(rotator, 'numToKeep')];
  ensure(rotator, 'daysToKeep').textContent = String(days ?? -1);
  ensure(rotator, 'numToKeep').textContent = String(builds === null ? -1 : Math.max(builds, MIN_KEPT_EXECUTIONS));
}

/** Removes the marks of a script's discarder, so that `declaredRule` finds none until the script has run again. */
export const forgetDeclaredRule = (root: Element): void => remove(trackerEntries(root));

/** Raises the ages in a copy's discarder to `days`, where null means no limit. Returns whether any age was lower. */
export function raiseDiscardDays(root: Element, days: number | null): boolean {
  const rotator = rotatorOf(root);
  if (!rotator) return false;
  const lower = ['daysToKeep', 'artifactDaysToKeep'].filter(
    (name) => (limitOf(rotator, name) ?? Infinity) < (days ?? Infinity),
  );
  for (const name of lower) ensure(rotator, name).textContent = String(days ?? -1);
  return lower.length > 0;
}
