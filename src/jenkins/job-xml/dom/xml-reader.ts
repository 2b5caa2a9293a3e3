import { DOMParser } from '@xmldom/xmldom';
import { InvalidInput, overLimit } from '../../../platform/text/invalid-input';
import { wellFormed } from '../../../platform/text/well-formed';
import { Element, type XmlNode } from './xml-element';

/* Parses XML into `Element`s, within limits on its size and depth. */

/** The text is not well-formed XML. The message may quote a part of it. */
export class MalformedXml extends InvalidInput {}

export const MAX_XML_DEPTH = 200;
export const tooDeep = (): InvalidInput =>
  new InvalidInput(`is nested deeper than the limit of ${MAX_XML_DEPTH} elements`);

export interface XmlLimits {
  megabytes: number;
  /** Elements, attributes and comments together. */
  nodes: number;
  nameLength: number;
  /** Whether to refuse invalid characters. Otherwise half of a surrogate pair is read as U+FFFD. */
  strict: boolean;
}

/** The limits for a file that is being saved. */
export const NEW_FILE_LIMITS: XmlLimits = { megabytes: 2, nodes: 50_000, nameLength: 1000, strict: true };
/**
 * The limits for a stored file, or a controller's. Any file of 1 MB is within them, even after Jenkins has rewritten
 * it.
 */
const ANY_FILE: XmlLimits = { megabytes: 8, nodes: 300_000, nameLength: Infinity, strict: false };

const NO_CHARACTER = /[\p{Surrogate}\uFFFE\uFFFF]/u;

interface Attributes {
  length: number;
  getQName(index: number): string;
  getValue(index: number): string;
  getURI(index: number): string | undefined;
}

const ignore = () => undefined;

/** Takes the events of xmldom's parser in place of its own DOM, so that a limit stops the parser where it is passed. */
class TreeBuilder {
  readonly doc = { documentElement: undefined as Element | undefined, createTextNode: ignore, appendChild: ignore };
  currentElement?: Element;
  locator = { lineNumber: 0 };

  readonly startDocument = ignore;
  readonly endDocument = ignore;
  readonly startPrefixMapping = ignore;
  readonly endPrefixMapping = ignore;
  readonly startCDATA = ignore;
  readonly endCDATA = ignore;
  readonly startDTD = ignore;
  readonly endDTD = ignore;
  readonly setDocumentLocator = ignore;

  private depth = 0;
  private nodes = 0;
  private firstError?: InvalidInput;

  constructor(private readonly limits: XmlLimits) {}

  startElement(namespace: string | undefined, _: string, name: string, given: Attributes): void {
    if (this.depth++ > MAX_XML_DEPTH) this.refuse(tooDeep());
    if (this.depth <= 1 && this.doc.documentElement) this.error('it has a second root element');
    const element = new Element(this.name(name, namespace));
    for (let index = 0; index < given.length; index++)
      element.setAttribute(this.name(given.getQName(index), given.getURI(index)), this.text(given.getValue(index)));
    this.add(element, 1 + given.length);
    this.doc.documentElement ??= element;
    this.currentElement = element;
  }

  endElement(): void {
    this.depth--;
    // The parser lets the root's end tag come twice, and asks for the current element then.
    this.currentElement = this.currentElement?.parentNode ?? new Element('');
  }

  characters(source: string, from: number, length: number): void {
    const text = this.text(source.slice(from, from + length));
    if (text) this.currentElement?.appendChild(text);
  }

  comment(source: string, from: number, length: number): void {
    // A comment can't hold a character reference.
    this.add({ markup: `<!--${source.slice(from, from + length).replace(/[^\P{Cc}\t\n]/gu, ' ')}-->` });
  }

  processingInstruction(target: string, data = ''): void {
    this.add({ markup: `<?${target} ${data}?>` });
  }

  warning(message: string): void {
    if (!message.includes('replacement character')) this.error(message);
  }

  fatalError(message: string): never {
    this.error(message);
  }

  error(message: string): never {
    const reason = wellFormed(message.split('\n', 1).join('').slice(0, 200));
    this.refuse(new MalformedXml(`is not well-formed XML: ${reason} (line ${this.locator.lineNumber || 1})`));
  }

  /** The parser catches what is thrown here and reports it as another error, so the first is kept. */
  private refuse(error: InvalidInput): never {
    throw (this.firstError ??= error);
  }

  private add(node: XmlNode, count = 1): void {
    if ((this.nodes += count) > this.limits.nodes)
      this.refuse(overLimit(this.limits.nodes, 'elements, attributes and comments'));
    this.currentElement?.appendChild(node);
  }

  private name(name: string, namespace: string | undefined): string {
    if (name.length > this.limits.nameLength)
      this.refuse(overLimit(this.limits.nameLength, 'characters', "an element's or attribute's name"));
    if (name.includes(':') && !namespace) this.error(`no xmlns declares the prefix of ${name}`);
    return name;
  }

  private text(text: string): string {
    const code = NO_CHARACTER.exec(text)?.[0].charCodeAt(0);
    if (code === undefined) return text;
    if (this.limits.strict) this.error(`&#x${code.toString(16).toUpperCase()}; is no character; take it out`);
    return wellFormed(text);
  }
}

/** Returns the root element. A BOM, leading space and CRLF make no difference. */
export function parseXml(text: string, limits = ANY_FILE): Element {
  if (text.length > limits.megabytes * 1024 ** 2) throw overLimit(limits.megabytes, 'MB');
  const builder = new TreeBuilder(limits);
  const parser = new DOMParser({
    normalizeLineEndings: (source) => source.replace(/\r\n?/g, '\n'),
    // xmldom calls this with `new`, so it can't be an arrow function.
    domHandler: function () {
      return builder;
    },
  });
  parser.parseFromString(text.trim(), 'text/xml');
  return builder.doc.documentElement as Element;
}
