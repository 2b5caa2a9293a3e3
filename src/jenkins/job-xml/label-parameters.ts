import { InvalidInput } from '../../platform/text/invalid-input';
import { append, child, children, type Element, remove, textOf } from './dom/xml';
import { DEFINITION_TAGS, definitionElements, definitionList, definitionName } from './parameter-definitions';

/* The parameters of the Node and Label Parameter plugin, whose value chooses the node that a build runs on. */

const TAG = /\.nodelabelparameter\.(Node|Label)ParameterDefinition$/;

const defaultNodesOf = (definition: Element) => children(child(definition, 'defaultSlaves')).map((it) => textOf(it));

/** Jenkins makes a further build for each further node. */
const isForManyNodes = (definition: Element) =>
  textOf(definition, 'allNodesMatchingLabel').trim() === 'true' || defaultNodesOf(definition).length > 1;

export const isLabelParameter = (definition: Element): boolean =>
  TAG.test(definition.tagName) && !isForManyNodes(definition);

export const defaultLabelOf = (definition: Element): string =>
  (defaultNodesOf(definition)[0] ?? textOf(definition, 'defaultValue')).trim();

export function refuseParametersForManyNodes(root: Element): void {
  const found = definitionElements(root).find((it) => TAG.test(it.tagName) && isForManyNodes(it));
  if (!found) return;
  throw new InvalidInput(
    `has the parameter "${definitionName(found)}", which runs a build on each of several nodes, and would reach ` +
      'only those of one controller. Let it choose one node, and submit a build for each',
  );
}

/** The scheduler has matched the value. Left as it is, the parameter would win over the copy's `assignedNode`. */
export function replaceLabelParameters(root: Element): void {
  const found = definitionElements(root).filter(isLabelParameter);
  for (const definition of found) {
    const text = append(definitionList(root), DEFINITION_TAGS.string);
    append(text, 'name', definitionName(definition));
    append(text, 'description', textOf(definition, 'description'));
    append(text, 'defaultValue', defaultLabelOf(definition));
    append(text, 'trim', 'true');
  }
  remove(found);
}
