import { clip, counted } from '../../platform/text/words';
import { groupBy } from '../../platform/util/group-by';

// Lays out alerts and all-clears as the text of one message.

/** An alert or an all-clear. Its texts are single lines. */
export interface MessageEntry {
  /** Null for what is not stored: a test, and the alert that the database is unavailable. */
  alertId: number | null;
  kind: string;
  type: 'alert' | 'all-clear' | 'test';
  title: string;
  detail: string;
  action: string | null;
  at: Date;
}

/** What is sent in one request. A retry has the same id. */
export interface AlertMessage {
  id: string;
  entries: MessageEntry[];
}

/** Begins every message, so it can be a chat bot's keyword or a mail filter. */
const TAG = '[Jenkins Scheduler]';
const LABELS = { alert: 'ALERT', 'all-clear': 'ALL CLEAR', test: 'TEST' };

/** For each kind, how many entries are given in full and how many more by their title. The first layout that fits is used. */
const LAYOUTS = [
  [10, 200],
  [3, 30],
  [1, 30],
  [1, 10],
  [1, 3],
  [1, 0],
  [0, 3],
  [0, 1],
] as const;

const heading = ({ type, title }: MessageEntry) => `${LABELS[type]}: ${title}`;
const details = ({ at, detail }: MessageEntry) => `${at.toISOString().slice(0, 19).replace('T', ' ')} UTC. ${detail}`;
const advice = ({ action }: MessageEntry) => (action ? [`What to do: ${action}`] : []);

export function headline(entries: MessageEntry[]): string {
  const lead = entries.find(({ type }) => type === 'alert') ?? entries[0];
  const more = entries.length > 1 ? ` (and ${counted(entries.length - 1, 'more', 'more')})` : '';
  return lead ? `${TAG} ${heading(lead)}${more}` : TAG;
}

function section(group: MessageEntry[], full: number, titles: number): string {
  const left = group.length - full - titles;
  return [
    ...group.slice(0, full).flatMap((entry) => [heading(entry), details(entry)]),
    ...group.slice(full, full + titles).map(heading),
    ...(left > 0 ? [`And ${left} more of this kind, listed by GET /api/v1/alerts.`] : []),
    ...(full > 0 ? group.slice(0, 1).flatMap(advice) : []),
  ].join('\n');
}

function layOut(entries: MessageEntry[], full: number, titles: number): string {
  const [only] = entries;
  if (only && entries.length === 1) return [headline(entries), details(only), ...advice(only)].join('\n');
  // In the order of their last entries, so that the latest state of something that flaps comes last.
  const groups = [...groupBy(entries.toReversed(), ({ kind, type }) => `${kind} ${type}`).values()].reverse();
  return [headline(entries), ...groups.map((group) => section(group.reverse(), full, titles))].join('\n\n');
}

/** The entries as plain text that, once escaped, takes at most `maxBytes` as a JSON string. */
export function messageText(entries: MessageEntry[], maxBytes: number, escape = (text: string) => text): string {
  const fits = (text: string) => Buffer.byteLength(JSON.stringify(escape(text))) <= maxBytes;
  let text = '';
  for (const [full, titles] of LAYOUTS) {
    text = layOut(entries, full, titles);
    if (fits(text)) break;
  }
  while (!fits(text)) text = clip(text, Math.floor(Array.from(text).length * 0.95));
  return escape(text);
}
