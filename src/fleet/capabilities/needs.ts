import { BUILT_IN_LABELS, matchesLabels, parseLabelExpression } from '../../jenkins/syntax/label-expression';
import type { Capabilities, Requirements } from './capabilities';
import { versionSatisfies } from './tool-version';

// Splits requirements into single needs, and matches those against a controller's capabilities.

/** One thing that a controller must have. One version of a tool must satisfy all of its ranges. */
export type Need =
  | { kind: 'labels'; expression: string }
  | { kind: 'language'; name: string }
  | { kind: 'tool'; name: string; ranges: string[] };

const distinct = (items: (string | undefined)[]) => [...new Set(items.flatMap((item) => item || []))].sort();

/** All that the requirements ask for together, in a stable order. */
export function needsOf(...all: Requirements[]): Need[] {
  const tools = all.flatMap((requires) => Object.entries(requires.tools ?? {}));
  return [
    ...distinct(all.map(({ labels }) => labels)).map((expression): Need => ({ kind: 'labels', expression })),
    ...distinct(all.map(({ language }) => language)).map((name): Need => ({ kind: 'language', name })),
    ...distinct(tools.map(([name]) => name)).map((name): Need => ({
      kind: 'tool',
      name,
      ranges: distinct(tools.map(([tool, range]) => (tool === name ? range : undefined))),
    })),
  ];
}

export const labelsOf = ({ labels }: Capabilities): string[] => [...labels, ...BUILT_IN_LABELS];

export const versionsOf = ({ tools }: Capabilities, tool: string): string[] =>
  (Object.hasOwn(tools, tool) && tools[tool]) || [];

export const fitsRanges = ({ name, ranges }: { name: string; ranges: string[] }, version: string): boolean =>
  ranges.every((range) => versionSatisfies(name, version, range));

export function meetsNeed(capabilities: Capabilities, need: Need): boolean {
  if (need.kind === 'labels') return matchesLabels(parseLabelExpression(need.expression), labelsOf(capabilities));
  if (need.kind === 'language') return capabilities.languages.includes(need.name);
  return versionsOf(capabilities, need.name).some((version) => fitsRanges(need, version));
}

export const meetsAllNeeds = (capabilities: Capabilities, needs: Need[]): boolean =>
  needs.every((need) => meetsNeed(capabilities, need));

/** Words that continue "no controller has". */
export function describeNeed(need: Need): string {
  if (need.kind === 'labels') return `the ${/[\s&|!(>]/.test(need.expression) ? 'labels' : 'label'} ${need.expression}`;
  if (need.kind === 'language') return `the language ${need.name}`;
  return `${need.name} ${need.ranges.filter((range) => range !== '*').join(' and ')}`.trim();
}
