import { DOMParser, type Element, onErrorStopParsing } from '@xmldom/xmldom';

/* A small XML tree, read and written as Jenkins' XStream does. */

/** An element as XStream sees it: children or text, never both. `text` is absent in `<a/>`. */
export interface XmlElement {
  name: string;
  attributes: Record<string, string>;
  children: XmlElement[];
  text?: string;
}

export function element(name: string, content?: string | XmlElement[], attributes = {}): XmlElement {
  return typeof content === 'string'
    ? { name, attributes, children: [], text: content }
    : { name, attributes, children: content ?? [] };
}

export function child(parent: XmlElement | undefined, ...path: string[]): XmlElement | undefined {
  return path.reduce((current, name) => current?.children.find((each) => each.name === name), parent);
}

export function childrenOf(parent: XmlElement | undefined, ...path: string[]): XmlElement[] {
  return child(parent, ...path)?.children ?? [];
}

export function textOf(parent: XmlElement | undefined, ...path: string[]): string | undefined {
  const found = child(parent, ...path);
  return found && (found.text ?? '');
}

export function isTrue(parent: XmlElement | undefined, ...path: string[]): boolean {
  return textOf(parent, ...path)?.trim() === 'true';
}

export function descendants(root: XmlElement): XmlElement[] {
  return [root, ...root.children.flatMap(descendants)];
}

/** Replaces the child of the same name, or appends it. */
export function setChild(parent: XmlElement, replacement: XmlElement): void {
  const index = parent.children.findIndex(({ name }) => name === replacement.name);
  if (index < 0) parent.children.push(replacement);
  else parent.children[index] = replacement;
}

const isControl = (code: number) => code < 0x20 && ![0x9, 0xa, 0xd].includes(code);

export function parseXml(source: string): XmlElement {
  const xml = source.replace(/^\uFEFF/, '');
  rejectControlCharacters(xml);
  const parser = new DOMParser({
    onError: onErrorStopParsing,
    normalizeLineEndings: (text) => text.replace(/\r\n?/g, '\n'),
  });
  const root = parser.parseFromString(xml, 'text/xml').documentElement;
  if (!root) throw new Error('The document has no root element');
  return fromDom(root);
}

/** Only XML 1.1 allows control characters, and only as references. xmldom lets all of them through. */
function rejectControlCharacters(xml: string): void {
  const version11 = /^<\?xml\s+version\s*=\s*["']1\.1/.test(xml);
  const markup = xml.replace(/<!\[CDATA\[.*?\]\]>|<!--.*?-->/gs, '');
  const referenced = [...markup.matchAll(/&#(x[\da-fA-F]+|\d+);/g)].map((match) => Number(`0${match[1]}`));
  const raw = [...xml.matchAll(/[^\P{Cc}\t\n\r]/gu)].map(([character]) => character.charCodeAt(0));
  if (raw.some(isControl) || referenced.some((code) => code === 0 || (!version11 && isControl(code)))) {
    throw new Error('The document holds a character that XML does not allow');
  }
}

function fromDom(node: Element): XmlElement {
  const attributes = Object.fromEntries([...node.attributes].map(({ name, value }) => [name, value]));
  const children = [...node.childNodes].filter((each): each is Element => each.nodeType === node.ELEMENT_NODE);
  const text = node.textContent ?? '';
  return element(node.tagName, children.length > 0 || !text ? children.map(fromDom) : text, attributes);
}

const ENTITIES: Record<string, string> = { '&': 'amp', '<': 'lt', '>': 'gt', '"': 'quot', "'": 'apos' };

export function escapeXml(text: string): string {
  return text.replace(/[&<>"']|[^\P{Cc}\t\n]/gu, (found) => `&${ENTITIES[found] ?? `#x${hex(found)}`};`);
}

const hex = (character: string) => character.charCodeAt(0).toString(16);

export function serializeXml(root: XmlElement): string {
  return `<?xml version="1.1" encoding="UTF-8"?>\n${serialize(root, '')}`;
}

function serialize({ name, attributes, children, text }: XmlElement, indent: string): string {
  const pairs = Object.entries(attributes).map(([key, value]) => ` ${key}="${escapeXml(value)}"`);
  const open = `${indent}<${name}${pairs.join('')}`;
  if (children.length === 0) return text === undefined ? `${open}/>` : `${open}>${escapeXml(text)}</${name}>`;
  return [`${open}>`, ...children.map((each) => serialize(each, `${indent}  `)), `${indent}</${name}>`].join('\n');
}
