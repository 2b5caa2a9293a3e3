import Table from 'cli-table3';
import { displayText, printable } from './text';

/* Tables and lists of fields for the terminal. */

/** Headings, each with how to read its cell from an item. */
export type Columns<Item> = Record<string, (item: Item) => unknown>;

const BORDERS = ['top', 'bottom', 'left', 'right', 'mid'].flatMap((side) =>
  ['', '-left', '-mid', '-right'].map((corner) => [side + corner, '']),
);
const CHARS = { ...Object.fromEntries(BORDERS), middle: '  ' };
const STYLE = { head: [], border: [], 'padding-left': 0, 'padding-right': 0, compact: true };

/** cli-table3's time grows with the square of its rows, so a long table is drawn in parts. */
const ROWS_AT_ONCE = 100;

function draw(rows: string[][]): string {
  const parts = Array.from({ length: Math.ceil(rows.length / ROWS_AT_ONCE) }, (_, index) =>
    rows.slice(index * ROWS_AT_ONCE, (index + 1) * ROWS_AT_ONCE),
  );
  const drawPart = (part: string[][], colWidths: number[]) => {
    const table = new Table({ chars: CHARS, style: STYLE, colWidths });
    table.push(...part);
    return { text: table.toString(), widths: table.options.colWidths };
  };
  // The last cell of a row needs no padding, and may be very long.
  const measured = parts.map((part) =>
    drawPart(
      part.map((row) => row.slice(0, -1)),
      [],
    ),
  );
  const widths = (measured[0]?.widths ?? []).map((_, column) =>
    Math.max(...measured.map((part) => part.widths[column] ?? 0)),
  );
  return parts
    .flatMap((part) =>
      drawPart(
        part.map((row) => row.slice(0, -1)),
        widths,
      ).text.split('\n'),
    )
    .map((line, index) => `${line}  ${rows[index]?.at(-1)}`.trimEnd())
    .join('\n');
}

const cell = (value: unknown) => printable(displayText(value));

/** One line for each item, so that `grep` and `awk` work on it. */
export function tableText<Item>(items: Item[], columns: Columns<Item>): string {
  const readers = Object.values(columns);
  return draw([Object.keys(columns), ...items.map((item) => readers.map((read) => cell(read(item)) || '-'))]);
}

/** One line for each field that has a value. */
export function fieldsText(fields: Record<string, unknown>): string {
  return draw(Object.entries(fields).flatMap(([name, value]) => (cell(value) ? [[name, cell(value)]] : [])));
}
