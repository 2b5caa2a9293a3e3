import fc from 'fast-check';
import { rowsOf } from '../../web/src/log/log-rows';
import { LogSearch } from '../../web/src/log/log-search';
import { BLOCK_LENGTH, LogText, ROW_LENGTH } from '../../web/src/log/log-text';

function logOf(...pieces: string[]) {
  const log = new LogText();
  for (const piece of pieces) log.append(piece);
  return log;
}

const allRows = (log: LogText) => rowsOf(log, 0, log.rows);
const textOf = (log: LogText) => allRows(log).map(({ spans }) => spans.map(({ text }) => text).join(''));

function search(log: LogText, needle: string) {
  const found = new LogSearch(log, needle);
  found.advance(() => false);
  return found;
}

it.each([
  ['lines end with LF or CRLF', 'a\r\n\nb\n', ['a', '', 'b']],
  ['a progress line shows its last state', '10%\r50%\r100%\ndone', ['100%', 'done']],
  ['what only a terminal can follow is left out', '\x1b[2K\x1b]0;title\x07a\x07b\n', ['ab']],
  ['a long line goes on in the next row', `${'x'.repeat(ROW_LENGTH)}yz`, ['x'.repeat(ROW_LENGTH), 'yz']],
  ['a character is not parted', `${'x'.repeat(ROW_LENGTH - 1)}😀`, ['x'.repeat(ROW_LENGTH - 1), '😀']],
])('%s', (_rule, given, rows) => {
  expect(textOf(logOf(given))).toEqual(rows);
});

it('keeps a colour in force over many blocks, until it is reset', () => {
  const log = logOf(`\x1b[31m${'red\n'.repeat(BLOCK_LENGTH)}\x1b[0mplain\n`);
  const [red, plain] = rowsOf(log, BLOCK_LENGTH - 1, log.rows);
  expect(red).toMatchObject({ line: BLOCK_LENGTH, spans: [{ text: 'red', look: { fg: 'ansi-red' } }] });
  expect(plain.spans).toEqual([{ text: 'plain' }]);
});

it('shows the same rows wherever the pieces of a log were cut', () => {
  const parts = fc.array(fc.constantFrom('a', 'bc', '\n', '\r', '\r\n', '\x1b[31m', '\x1b[0m', '\x1b[K', '😀'));
  fc.assert(
    fc.property(parts, fc.nat(), (chosen, at) => {
      const text = `${chosen.join('')}\n`;
      const cut = at % text.length;
      expect(textOf(logOf(text.slice(0, cut), text.slice(cut)))).toEqual(textOf(logOf(text)));
    }),
  );
});

it('finds a text literally, in any letter case, across colours and across blocks', () => {
  const log = logOf('an \x1b[31mERR\x1b[0mor (x)\n', `${'.'.repeat(BLOCK_LENGTH - 2)}error\n`);
  expect(search(log, 'error').count).toBe(2);
  expect(search(log, 'error').match(0)).toMatchObject({ row: 0, column: 3 });
  expect(search(log, 'r (X').count).toBe(1);
});

it('goes on searching as the log grows, and counts nothing twice', () => {
  const log = logOf('one hit\nand a h');
  const found = search(log, 'hit');
  log.append('it\nhit\n');
  found.advance(() => false);
  expect(found.count).toBe(3);
});
