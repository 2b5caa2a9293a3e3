import { once } from 'node:events';
import { Injectable } from '@nestjs/common';
import type { Page } from '../../gateway/http/paging';
import { EXIT } from '../../platform/commands/failure';
import { Program } from '../program';
import { type Columns, fieldsText, tableText } from './table';
import { printable, printableLines, terminalJson } from './text';

/** Results go to stdout, as JSON with `--json`. Remarks go to stderr. */
@Injectable()
export class Output {
  private lastProgress = '';

  constructor(private readonly program: Program) {}

  get json(): boolean {
    return this.program.json;
  }

  /** Prints `value` as JSON, or else the blocks of text that describe it. */
  result(value: unknown, ...blocks: (string | false)[]): void {
    const text = this.json ? terminalJson(value) : printableLines(blocks.filter(Boolean).join('\n\n'));
    if (text) this.stdout.write(`${text}\n`);
  }

  /** Says in one line what was done. */
  done(value: unknown, sentence: string): void {
    this.result(value, printable(sentence));
  }

  record(value: unknown, fields: Record<string, unknown>): void {
    this.result(value, fieldsText(fields));
  }

  list<Item>(page: Page<Item>, plural: string, columns: Columns<Item>): void {
    if (this.json) return this.result(page);
    if (page.items.length === 0) return this.note(`No ${plural}.`);
    this.result(page, tableText(page.items, columns));
    if (page.nextCursor) this.note(`There are more ${plural}; add --limit or --all.`);
  }

  note(sentence: string): void {
    process.stderr.write(`${printable(sentence)}\n`);
  }

  /** A note from a loop that polls, unless it would repeat the last. */
  progress(sentence: string): void {
    if (sentence !== this.lastProgress) this.note(sentence);
    this.lastProgress = sentence;
  }

  /** Writes a log or a file byte for byte. With `--json` it goes to stderr, so that stdout holds only JSON. */
  async bytes(bytes: Buffer | string): Promise<void> {
    const stream = this.json ? process.stderr : this.stdout;
    if (!stream.write(bytes)) await once(stream, 'drain');
  }

  private get stdout() {
    if (!process.stdout.listeners('error').includes(exitOnStdoutError)) process.stdout.on('error', exitOnStdoutError);
    return process.stdout;
  }
}

/** Ends the process when stdout fails, as it does when a reader such as `head` exits early. */
function exitOnStdoutError(error: NodeJS.ErrnoException): void {
  if (error.code !== 'EPIPE') console.error(`The output can't be written: ${error.message}`);
  process.exit(error.code === 'EPIPE' ? EXIT.brokenPipe : EXIT.fault);
}
