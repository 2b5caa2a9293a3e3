import { InvalidInput } from '../../../platform/text/invalid-input';
import { groupBy } from '../../../platform/util/group-by';
import { Element, type XmlNode } from './xml-element';
import { MAX_XML_DEPTH, parseXml, tooDeep } from './xml-reader';

/* Helpers that search, edit and write the `Element`s of a `config.xml`. */

export { type Element, parseXml };

const ENTITIES: Record<string, string> = { '&': '&amp;', '<': '&lt;', '>': '&gt;', '"': '&quot;' };

function escape(text: string, special: RegExp): string {
  return text.replace(special, (character) => {
    if (character === '\0') throw new InvalidInput('holds a NUL character, which no XML may; take it out');
    return ENTITIES[character] ?? `&#x${character.charCodeAt(0).toString(16)};`;
  });
}

function write(node: XmlNode, depth: number): string {
  if (depth > MAX_XML_DEPTH) throw tooDeep();
  if (typeof node === 'string') return escape(node, /[&<>\u2028]|[^\P{Cc}\t\n]/gu);
  if (!(node instanceof Element)) return node.markup;
  let text = `<${node.tagName}`;
  for (const [name, value] of node.attributes ?? []) text += ` ${name}="${escape(value, /[&<"\u2028\p{Cc}]/gu)}"`;
  if (node.nodes.length === 0) return `${text}/>`;
  text += '>';
  for (const inner of node.nodes) text += write(inner, depth + 1);
  return `${text}</${node.tagName}>`;
}

/** Writes XML 1.1, as Jenkins does: only that version may refer to control characters. */
export const writeXml = (root: Element): string => `<?xml version='1.1' encoding='UTF-8'?>\n${write(root, 0)}`;

/** A form that is equal for files which differ only in how they were saved. */
export const canonicalXml = (xml: string): string => writeXml(parseXml(xml));

export const children = (parent: Element | undefined, name?: string): Element[] => [...(parent?.elements(name) ?? [])];

export const child = (parent: Element | undefined, ...path: string[]): Element | undefined =>
  path.reduce((element, name) => element?.elements(name)[0], parent);

export const textOf = (parent: Element | undefined, ...path: string[]): string =>
  child(parent, ...path)?.textContent ?? '';

/** The root and all elements below it, in the order of the file. */
export function descendants(root: Element): Element[] {
  const found: Element[] = [];
  const visit = (element: Element) => {
    found.push(element);
    element.elements().forEach(visit);
  };
  visit(root);
  return found;
}

export function append(parent: Element, name: string, text = ''): Element {
  const element = new Element(name);
  element.textContent = text;
  parent.appendChild(element);
  return element;
}

/** The element at a path, made if it is missing. */
export const ensure = (parent: Element, ...path: string[]): Element =>
  path.reduce((element, name) => child(element, name) ?? append(element, name), parent);

export const appendClone = (parent: Element, element: Element): void => parent.appendChild(element.clone());

export function remove(elements: Element[]): void {
  const unwanted = new Set<XmlNode>(elements);
  for (const parent of groupBy(elements, ({ parentNode }) => parentNode).keys())
    parent?.retain((node) => !unwanted.has(node));
}
