/* Turns the plain form of `progressiveText`, which is all that Jenkins has before 2.534, into a log's text. */

const ESCAPE = '\u001b';
/** Markup that Jenkins hides in a log. */
const NOTE = new RegExp(`${ESCAPE}\\[8mha:[\\w+/=]*${ESCAPE}\\[0m`, 'g');
/** The most that is held back of a line whose end has yet to come. It is far more than a note has. */
const MAX_HELD_BYTES = 256 * 1024;

/**
 * Takes one response in pieces, and gives its text without notes. Jenkins sends LF as CRLF and CRLF as it is, so both
 * become LF. The text is the same wherever the pieces and the responses are cut.
 */
export class PlainLogDecoder {
  /** The line ends so far. CR is one too, as it is for Jenkins. */
  lines = 0;
  private held = '';

  /** The lines that this piece completes. */
  write(piece: Buffer): Buffer {
    const text = (this.held + piece.toString('latin1')).replace(NOTE, '');
    // A last CR may be half of a CRLF.
    const linesEnd = text.endsWith('\r')
      ? text.length - 1
      : Math.max(text.lastIndexOf('\n'), text.lastIndexOf('\r')) + 1;
    const end = Math.max(linesEnd, text.length - MAX_HELD_BYTES);
    const lines = text.slice(0, end).replaceAll('\r\n', '\n');
    this.held = text.slice(end);
    this.lines += lines.match(/[\r\n]/g)?.length ?? 0;
    return Buffer.from(lines, 'latin1');
  }

  /** What `write` has held back. */
  get rest(): Buffer {
    return Buffer.from(this.held, 'latin1');
  }
}
