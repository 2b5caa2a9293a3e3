import { type Document, isAlias, isMap, isNode, isScalar, isSeq, LineCounter, parseAllDocuments, visit } from 'yaml';
import { likelyYamlMistake } from '../../platform/text/yaml-mistakes';
import type { Faults } from '../faults';

export type Path = (string | number)[];

/** Every scalar but null stays text, so that 1.20 is never a number. The library's long errors would quote secrets. */
const OPTIONS = { schema: 'failsafe', merge: true, prettyErrors: false };

/** Field names ignore letter case and separators: `api_token` is `apiToken`. */
export const keyOf = (name: unknown): string =>
  String(name)
    .toLowerCase()
    .replace(/[\s_-]/g, '');

/** One YAML document, which knows the line of each of its values. */
export class YamlSource {
  /** Mappings are `Map`s, and scalars are text or null. */
  value: unknown = null;

  private constructor(
    readonly file: string,
    private readonly lines: string[],
    private readonly counter: LineCounter,
    private readonly document: Document,
  ) {}

  /** The documents of a file that are well-formed. */
  static parse(file: string, text: string, faults: Faults): YamlSource[] {
    const lineCounter = new LineCounter();
    const lines = text.split('\n');
    return parseAllDocuments(text, { ...OPTIONS, customTags: ['null'], lineCounter })
      .map((document) => new YamlSource(file, lines, lineCounter, document))
      .filter((source) => source.load(faults));
  }

  /** The line of the key or item at a path, or of the nearest one above it that is written. */
  lineOf(path: Path): number {
    let node: unknown = this.document.contents;
    let offset = this.document.contents?.range?.[0] ?? 0;
    for (const step of path) {
      if (isAlias(node)) node = node.resolve(this.document);
      const pair = isMap(node)
        ? node.items.findLast(({ key }) => isScalar(key) && keyOf(key.value) === keyOf(step))
        : null;
      node = isSeq(node) ? node.items[Number(step)] : pair?.value;
      const written = pair?.key ?? node;
      if (!isNode(written)) break;
      offset = written.range?.[0] ?? offset;
    }
    return this.counter.linePos(offset).line;
  }

  /** Whether the value at a path is a `|` block, whose lines are the file's. */
  isBlock(path: Path): boolean {
    return /:\s*\|/.test(this.lines[this.lineOf(path) - 1] ?? '');
  }

  placeOf(path: Path): string {
    return `${this.file}:${this.lineOf(path)}`;
  }

  /** Adds a hint to the sentence if the line has a common typing mistake. */
  explain(line: number, sentence: string): string {
    const hint = likelyYamlMistake(this.lines[line - 1]);
    return hint ? `${sentence} ${hint}` : sentence;
  }

  /** Fills `value`, or notes why it can't. */
  load(faults: Faults): boolean {
    const { document } = this;
    const problems = [...document.errors, ...document.warnings].map(({ pos, message }) => ({ at: pos[0], message }));
    visit(document, {
      Node: (_, node) => {
        const at = node.range?.[0] ?? 0;
        if (isAlias(node) && !node.resolve(document)) problems.push({ at, message: 'This alias has no anchor' });
        // YAML drops the "!" of `labels: ! arm` in silence.
        if (node.tag === '!') problems.push({ at, message: 'A "!" begins a tag' });
      },
    });
    try {
      if (problems.length === 0) this.value = document.toJS({ mapAsMap: true });
    } catch (error) {
      problems.push({ at: document.contents?.range?.[0] ?? 0, message: (error as Error).message });
    }
    // Only the first problem is reported, as later ones mostly follow from it.
    const [first] = problems.sort((a, b) => a.at - b.at);
    if (!first) return true;
    const { line } = this.counter.linePos(first.at);
    faults.add(`${this.file}:${line}`, this.explain(line, `This is not valid YAML: ${first.message}.`));
    return false;
  }
}
