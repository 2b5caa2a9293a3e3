import { RESERVED_PARAMETERS } from '../../syntax/marker';
import { child, children, type Element, ensure, remove, textOf } from '../dom/xml';

/* The job property "This build requires lockable resources". The scheduler takes the locks, so a copy doesn't have it. */

const PROPERTY = 'org.jenkins.plugins.lockableresources.RequiredResourcesProperty';
const DEFAULT_STRATEGY = 'hudson.matrix.DefaultMatrixExecutionStrategyImpl';
const MAX_LENGTH = 2000;

/** Java's `TimeUnit`. */
export const TIME_UNIT_MS = {
  NANOSECONDS: 1e-6,
  MICROSECONDS: 1e-3,
  MILLISECONDS: 1,
  SECONDS: 1000,
  MINUTES: 60_000,
  HOURS: 3_600_000,
  DAYS: 86_400_000,
};

/** As the job has them. The first three may refer to parameters. */
export interface RequiredResources {
  names: string;
  label: string;
  number: string;
  variable: string;
  /** 0 for none. */
  timeoutMs: number;
  /** Why the fleet can't lock them, in words that follow the job's name. */
  refusal?: string;
}

/** A Pipeline's property locks nothing on Jenkins. */
export const resourceProperties = (root: Element): Element[] =>
  root.tagName === 'flow-definition' ? [] : children(child(root, 'properties'), PROPERTY);

function refusalOf(root: Element, { names, label, number, variable }: RequiredResources): string | undefined {
  const text = `${names} ${label} ${number}`;
  const referenced = Array.from(text.matchAll(/\$\{?([\w.]+)/g), ([, name = '']) => name.toLowerCase());
  const axis = children(child(root, 'axes')).find((it) => referenced.includes(textOf(it, 'name').toLowerCase()));
  if (label.startsWith('groovy:') || textOf(resourceProperties(root)[0], 'resourceMatchScript', 'script').trim())
    return 'chooses its lockable resources with a Groovy script. Give them labels, and choose by a label expression';
  if (text.length + variable.length > MAX_LENGTH)
    return `is over the limit of ${MAX_LENGTH} characters for its lockable resources. Choose them by a label`;
  if (RESERVED_PARAMETERS.includes(variable))
    return `puts its lockable resources in "${variable}", a name that the trigger itself uses; rename it`;
  if (axis)
    return `chooses lockable resources by the axis "${textOf(axis, 'name')}", but a matrix build takes its locks as a whole. Use a Pipeline's matrix with the lock step`;
  if ((child(root, 'executionStrategy')?.getAttribute('class') ?? DEFAULT_STRATEGY) !== DEFAULT_STRATEGY)
    return 'has lockable resources and an execution strategy from a plugin, which may let its configurations use them at once. Use the classic strategy';
  return undefined;
}

export function readRequiredResources(root: Element): RequiredResources | undefined {
  const [property] = resourceProperties(root);
  const field = (name: string) => textOf(property, name).trim();
  const [, unitMs = TIME_UNIT_MS.MINUTES] =
    Object.entries(TIME_UNIT_MS).find(([unit]) => unit === field('lockTimeoutUnit')) ?? [];
  const found = {
    names: field('resourceNames'),
    label: field('labelName'),
    number: field('resourceNumber'),
    variable: field('resourceNamesVar'),
    timeoutMs: Math.max(0, Number(field('lockTimeout')) || 0) * unitMs,
  };
  if (!found.names && !found.label && !textOf(property, 'resourceMatchScript', 'script').trim()) return undefined;
  const refusal = refusalOf(root, found);
  return refusal ? { names: '', label: '', number: '', variable: '', timeoutMs: 0, refusal } : found;
}

/** On Jenkins each configuration of a matrix takes the locks for itself. Here they share the build's, so they take turns. */
export function removeRequiredResources(root: Element): void {
  if (root.tagName === 'matrix-project' && readRequiredResources(root)) {
    ensure(root, 'executionStrategy').setAttribute('class', DEFAULT_STRATEGY);
    ensure(root, 'executionStrategy', 'runSequentially').textContent = 'true';
  }
  remove(resourceProperties(root));
}
