import { asLabelExpression } from '../../syntax/label-expression';
import { outlineOf } from '../../syntax/script-outline';
import { child, type Element, textOf } from '../dom/xml';
import { defaultLabelOf, isLabelParameter } from '../label-parameters';
import { definitionElements, definitionName } from '../parameter-definitions';
import { COMPUTED_NAME, labelsInAxes, labelsInScript } from './job-assumptions';

/* Finds the nodes that a job asks Jenkins for. */

export interface NodeUses {
  /** The label expressions that its script or its matrix names in plain text. */
  labels: string[];
  /** A step may ask for no label, as `agent any` does. True for a script that can't be read. */
  unlabelled: boolean;
  /** Its node or label parameter. Of several, Jenkins goes by the first. */
  parameter: { name: string; default: string } | null;
}

const MAY_BE_UNLABELLED = [
  /\bagent[\s(]+any\b/,
  /(?<![\w.])node(?<!\bagent\s{0,200}\{\s{0,200}node)\s*(?:\(\s*(?:null\s*)?\)\s*)?\{/,
  /\bagent\s*\{\s*docker(?:file)?\b(?!\s*\{[^{}]{0,500}?\blabel\b)/,
  /@Library\b|(?<![\w.])(?:library|load)\s*[(§?]/,
];
/** These steps make a node for a label that nothing has before. */
const MAKES_NODES = /\b(?:podTemplate|ecsTaskTemplate)\b/;

function stepsOfPipeline(root: Element) {
  const inline = child(root, 'definition', 'script');
  const script = outlineOf(textOf(inline));
  const labels = labelsInScript(script).map((label) => label.trim());
  return {
    labels: MAKES_NODES.test(script.outline) ? [] : labels.filter((label) => label !== COMPUTED_NAME),
    unlabelled: !inline || labels.includes('') || MAY_BE_UNLABELLED.some((it) => it.test(script.outline)),
  };
}

function stepsOfMatrix(root: Element) {
  const labels = labelsInAxes(root).map((label) => label.trim());
  // A filter may leave out every configuration of a label.
  return { labels: textOf(root, 'combinationFilter').trim() ? [] : labels, unlabelled: labels.length === 0 };
}

/** Undefined for a job that asks for none. */
export function readNodeUses(root: Element): NodeUses | undefined {
  const definition = definitionElements(root).find(isLabelParameter);
  const parameter = definition ? { name: definitionName(definition), default: defaultLabelOf(definition) } : null;
  const steps =
    root.tagName === 'flow-definition'
      ? stepsOfPipeline(root)
      : root.tagName === 'matrix-project'
        ? stepsOfMatrix(root)
        : { labels: [], unlabelled: false };
  const labels = [...new Set(steps.labels.filter(Boolean).map(asLabelExpression))];
  return labels.length > 0 || steps.unlabelled || parameter ? { ...steps, labels, parameter } : undefined;
}
