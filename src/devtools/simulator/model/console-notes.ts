import type { Bytes } from '../bytes';

const ESCAPE = '\u001b';
const ANY_NOTE = new RegExp(`${ESCAPE}\\[8mha:.*?${ESCAPE}\\[0m`, 'g');

/** Markup that Jenkins hides in a log, before a link or a `[Pipeline]` line. It counts in every offset. */
export const NOTE = `${ESCAPE}[8mha:////${'Simulated000'.repeat(21)}${ESCAPE}[0m`;

export const withoutNotes = (log: Bytes): Bytes => log.replace(ANY_NOTE, '');
