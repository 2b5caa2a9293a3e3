import Anser from 'anser';
import type { LogSearch, Match } from './log-search';
import { type Block, eachRow, type LogText } from './log-text';

export type TextStyle = Pick<Anser.AnserJsonEntry, 'fg' | 'bg' | 'fg_truecolor' | 'bg_truecolor' | 'decorations'>;

export interface Span {
  text: string;
  look?: TextStyle;
  mark?: 'match' | 'current';
}

export interface Row {
  index: number;
  /** The line's number, or null in a row that continues a long line. */
  line: number | null;
  spans: Span[];
}

interface Range {
  start: number;
  end: number;
}

interface Layout {
  rows: (Range & Pick<Row, 'line'>)[];
  looks: (Range & { look: TextStyle })[];
}

const LAYOUTS_KEPT = 16;
const layouts = new Map<Block, Layout>();

function layOut({ coloured, plain, firstLine, continues }: Block): Layout {
  const layout: Layout = { rows: [], looks: [] };
  let line = firstLine;
  eachRow(plain, (start, end) => {
    const begins = start === 0 ? !continues : plain[start - 1] === '\n';
    layout.rows.push({ start, end, line: begins ? line : null });
    if (plain[end] === '\n') line++;
  });
  let start = 0;
  for (const look of Anser.ansiToJson(coloured, { use_classes: true, remove_empty: true })) {
    const end = start + look.content.length;
    if (look.fg || look.bg || look.decorations.length > 0) layout.looks.push({ start, end, look });
    start = end;
  }
  return layout;
}

function layoutOf(block: Block): Layout {
  const layout = layouts.get(block) ?? layOut(block);
  if (layouts.size >= LAYOUTS_KEPT) layouts.clear();
  layouts.set(block, layout);
  return layout;
}

type Marked = Range & Pick<Span, 'mark'>;

/** The matches that begin in a block, and the one that may reach into it from the block before. */
function marksIn(log: LogText, index: number, search: LogSearch, current?: Match | null): Marked[] {
  const marked = (block: number, shift: number) =>
    search.offsetsIn(block).map((offset): Marked => ({
      start: offset - shift,
      end: offset - shift + search.needle.length,
      mark: current?.block === block && current.offset === offset ? 'current' : 'match',
    }));
  const before = log.blocks[index]?.continues ? marked(index - 1, log.blocks[index - 1]?.plain.length ?? 0) : [];
  return [...before.slice(-1), ...marked(index, 0)];
}

function spansOf(plain: string, row: Range, allLooks: Layout['looks'], allMarks: Marked[]): Span[] {
  const inRow = ({ start, end }: Range) => start < row.end && end > row.start;
  const [looks, marks] = [allLooks.filter(inRow), allMarks.filter(inRow)];
  const edges = [...looks, ...marks].flatMap(({ start, end }) => [Math.max(start, row.start), Math.min(end, row.end)]);
  const cuts = [...new Set([row.start, ...edges, row.end])].sort((a, b) => a - b);
  return cuts.slice(0, -1).map((at, index) => {
    const covers = ({ start, end }: Range) => start <= at && at < end;
    return { text: plain.slice(at, cuts[index + 1]), look: looks.find(covers)?.look, mark: marks.find(covers)?.mark };
  });
}

/** The rows from `first` up to `end`, in pieces of one colour, with what a search found marked. */
export function rowsOf(
  log: LogText,
  first: number,
  end: number,
  search?: LogSearch | null,
  current?: Match | null,
): Row[] {
  const rows: Row[] = [];
  for (let index = log.blockAt(first); ; index++) {
    const block = log.blocks[index];
    if (!block || block.firstRow >= end) return rows;
    const layout = layoutOf(block);
    const marks = search ? marksIn(log, index, search, current) : [];
    const skipped = Math.max(0, first - block.firstRow);
    layout.rows.slice(skipped, end - block.firstRow).forEach((row, at) => {
      const spans = spansOf(block.plain, row, layout.looks, marks);
      rows.push({ index: block.firstRow + skipped + at, line: row.line, spans });
    });
  }
}
