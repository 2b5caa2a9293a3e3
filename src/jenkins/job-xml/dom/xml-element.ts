import { groupBy } from '../../../platform/util/group-by';

/** An element, a text, or a comment or processing instruction as it is written. */
export type XmlNode = Element | string | { markup: string };

/** Up to this many nodes, searching them is as quick as an index. */
const FEW = 16;

/**
 * The small part of a DOM that a `config.xml` needs. xmldom's own elements take 800 bytes each, and removing one takes
 * a pass over its siblings.
 */
export class Element {
  parentNode?: Element;

  private content: XmlNode[] = [];
  private byName?: Map<string, Element[]>;

  constructor(
    readonly tagName: string,
    public attributes?: Map<string, string>,
  ) {}

  get nodes(): readonly XmlNode[] {
    return this.content;
  }

  get textContent(): string {
    let text = '';
    for (const node of this.content)
      text += typeof node === 'string' ? node : node instanceof Element ? node.textContent : '';
    return text;
  }

  set textContent(text: string) {
    this.retain(() => false);
    if (text) this.appendChild(text);
  }

  getAttribute(name: string): string | null {
    return this.attributes?.get(name) ?? null;
  }

  setAttribute(name: string, value: string): void {
    (this.attributes ??= new Map()).set(name, value);
  }

  /** The child elements, or only those with a name. */
  elements(name?: string): readonly Element[] {
    if (name && this.content.length > FEW)
      return (this.byName ??= groupBy(this.elements(), ({ tagName }) => tagName)).get(name) ?? [];
    return this.content.filter((node): node is Element => node instanceof Element && (!name || node.tagName === name));
  }

  /** If the node is an element, it must already have been removed from its earlier parent. */
  appendChild(node: XmlNode): void {
    if (node instanceof Element) node.parentNode = this;
    this.content.push(node);
    this.byName = undefined;
  }

  /** Keeps the child nodes that are `wanted`, and removes the others. */
  retain(wanted: (node: XmlNode) => boolean): void {
    this.content = this.content.filter(wanted);
    this.byName = undefined;
  }

  clone(): Element {
    const copy = new Element(this.tagName, this.attributes && new Map(this.attributes));
    for (const node of this.content) copy.appendChild(node instanceof Element ? node.clone() : node);
    return copy;
  }
}
