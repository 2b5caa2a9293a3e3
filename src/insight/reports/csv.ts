import { type Options, stringify } from 'csv-stringify/sync';
import { PERIODS } from './aggregation/periods';
import { FIGURES, type Report, type ReportKind } from './reports.dto';

const FORMULA = /^[\s']*[=+\-@＝＋－＠]/u;
/** No text can be cut into these in two ways, which keeps the time of a match in step with its length. */
const PIECES = [
  String.raw`[\d\s.,:/()%$¥€年月日-]`,
  String.raw`(?<=[\d.])e\+?(?=-?\d)`,
  String.raw`(?<=\d ?)[ap]m`,
  'jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?',
  'sep(?:t|tember)?|oct(?:ober)?|(?:nov|dec)(?:ember)?',
];
/** Such as 007, 1.20, 1e5, (5), 3-4, mar-1 and true. */
const VALUE = new RegExp(String.raw`^(?:(?=.*\d)(?:${PIECES.join('|')})+|true|false|#.*)$`, 'i');

/** An apostrophe keeps a spreadsheet from running a name, or from reading it as a number or a date. */
export const asText = (text: string): string => (FORMULA.test(text) || VALUE.test(text) ? `'${text}` : text);

const NAMES = new Set<unknown>(['tenant', 'job', 'controller', 'requirement']);

const ROWS_AT_ONCE = 100;

/** The file, in parts. */
export function* csvOf(name: ReportKind, { groupBy, items }: Report): Generator<string> {
  const places = groupBy.map((dimension) => (PERIODS.some((period) => period === dimension) ? 'period' : dimension));
  // Spreadsheets know no zones, and read this as a date.
  const periodText = (iso: string) =>
    groupBy.includes('hour') ? iso.slice(0, 16).replace('T', ' ') : iso.slice(0, 10);
  const options: Options = {
    columns: [...places, ...Object.keys(FIGURES[name].shape)],
    record_delimiter: 'windows',
    // Some spreadsheets split at these too.
    quoted_match: /[;\t\n\r]/,
    cast: {
      boolean: String,
      string: (text, { column, header }) => (header ? text : (NAMES.has(column) ? asText : periodText)(text)),
    },
  };
  yield stringify([], { ...options, header: true, bom: true });
  for (let from = 0; from < items.length; from += ROWS_AT_ONCE)
    yield stringify(items.slice(from, from + ROWS_AT_ONCE), options);
}
