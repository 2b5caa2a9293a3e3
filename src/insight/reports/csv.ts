import { type Options, stringify } from 'csv-stringify/sync';
import { PERIODS } from './aggregation/periods';
import { FIGURES, type Report, type ReportKind } from './reports.dto';

const FORMULA = /^[\s']*[=+\-@＝＋－＠]/u;
/** No text can be split into these pieces in two ways, so the time of a match grows only with the text's length. */
const VALUE_PIECES = [
  String.raw`[\d\s.,:/()%$¥€年月日-]`,
  String.raw`(?<=[\d.])e\+?(?=-?\d)`,
  String.raw`(?<=\d ?)[ap]m`,
  'jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?',
  'sep(?:t|tember)?|oct(?:ober)?|(?:nov|dec)(?:ember)?',
];
/** Text that a spreadsheet would read as a number, a date or a boolean: 007, 1.20, 1e5, (5), 3-4, mar-1, true. */
const LOOKS_LIKE_VALUE = new RegExp(String.raw`^(?:(?=.*\d)(?:${VALUE_PIECES.join('|')})+|true|false|#.*)$`, 'i');

/** An apostrophe keeps a spreadsheet from running a name as a formula, or from reading it as a number or a date. */
export const asText = (text: string): string => (FORMULA.test(text) || LOOKS_LIKE_VALUE.test(text) ? `'${text}` : text);

const NAME_COLUMNS = new Set<unknown>(['tenant', 'job', 'controller', 'requirement']);

const ROWS_AT_ONCE = 100;

/** Writes a report as a CSV file, in parts. */
export function* csvOf(name: ReportKind, { groupBy, items }: Report): Generator<string> {
  const labelColumns = groupBy.map((dimension) =>
    PERIODS.some((period) => period === dimension) ? 'period' : dimension,
  );
  // Spreadsheets know no time zones, so a period is written in a form that they read as a date.
  const periodText = (iso: string) =>
    groupBy.includes('hour') ? iso.slice(0, 16).replace('T', ' ') : iso.slice(0, 10);
  const options: Options = {
    columns: [...labelColumns, ...Object.keys(FIGURES[name].shape)],
    record_delimiter: 'windows',
    // Some spreadsheets split cells at these characters too.
    quoted_match: /[;\t\n\r]/,
    cast: {
      boolean: String,
      string: (text, { column, header }) => (header ? text : (NAME_COLUMNS.has(column) ? asText : periodText)(text)),
    },
  };
  yield stringify([], { ...options, header: true, bom: true });
  for (let from = 0; from < items.length; from += ROWS_AT_ONCE)
    yield stringify(items.slice(from, from + ROWS_AT_ONCE), options);
}
