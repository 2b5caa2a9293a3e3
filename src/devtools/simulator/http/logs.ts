import { randomUUID } from 'node:crypto';
import { type Bytes, toBuffer, toText } from '../bytes';
import { escapeXml } from '../config/xml';
import { withoutNotes } from '../model/console-notes';
import type { Run } from '../model/run';
import { content, JSON_TYPE, type Reply, TEXT_TYPE } from './reply';
import type { Request } from './request';

/* The routes that serve a run's log. */

const MOST_LINES_WHILE_RUNNING = 10_000;

export function consoleText(run: Run): Reply {
  return content(TEXT_TYPE, toBuffer(withoutNotes(run.log)));
}

/**
 * Reproduces Jenkins' bugs: while a build runs, both forms count text that they don't send, and unlike `consoleText`
 * they turn each invalid byte, or half a character at `start`, into U+FFFD.
 */
export function progressiveText(request: Request, run: Run, form: 'text' | 'html' = 'text'): Reply {
  const { log, finished } = run;
  const asked = Number(request.parameters.get('start') ?? 0);
  if (!Number.isInteger(asked)) throw new Error('start is not a number');
  const { hasMultipartLog, countsUnsentLog } = request.jenkins.settings.traits;
  const streaming = hasMultipartLog && request.header('accept')?.startsWith('multipart/form-data');
  if (asked < 0 && !countsUnsentLog) throw new Error('Negative seek offset');
  const start = asked > log.length ? 0 : asked >= 0 ? asked : streaming ? tailStart(log, -asked) : log.length;
  const text = log.slice(start, finished ? undefined : log.lastIndexOf('\n') + 1);
  const startFromNewLine = (asked < 0 && log[start - 1] === '\n') || undefined;
  if (streaming)
    return multipart(withoutNotes(text), { completed: finished, startFromNewLine, start, end: log.length });

  const sent = finished ? text : firstLines(log.slice(start), MOST_LINES_WHILE_RUNNING);
  const size = countsUnsentLog && form === 'text' ? log.length : start + sent.length;
  const headers = { 'X-Text-Size': String(size), ...(!finished && { 'X-More-Data': 'true' }) };
  if (form === 'html') return content('text/html;charset=utf-8', escapeXml(toText(withoutNotes(sent))), headers);
  const shown = countsUnsentLog ? sent : withoutNotes(sent.slice(0, sent.lastIndexOf('\n') + 1));
  return content(TEXT_TYPE, toText(shown.replace(/\r?\n/g, '\r\n')), headers);
}

/** The start of the first whole line in the last `size` bytes. */
function tailStart(log: Bytes, size: number): number {
  return size >= log.length ? 0 : log.indexOf('\n', log.length - size) + 1 || log.length - size;
}

/** Whole lines only. CR and LF each end one. */
function firstLines(text: Bytes, count: number): Bytes {
  const lineEnd = /[\r\n]/g;
  let end = 0;
  for (let line = 0; line < count && lineEnd.test(text); line++) end = lineEnd.lastIndex;
  return text.slice(0, end);
}

function multipart(text: Bytes, meta: object): Reply {
  const boundary = randomUUID();
  const part = (name: string, type: string, body: Bytes) =>
    `--${boundary}\r\nContent-Disposition: form-data;name=${name}\r\nContent-Type: ${type}\r\n\r\n${body}\r\n`;
  const body = `${part('text', TEXT_TYPE, text)}${part('meta', JSON_TYPE, JSON.stringify(meta))}--${boundary}--`;
  return content(`multipart/form-data;boundary=${boundary};charset=utf-8`, toText(body));
}
