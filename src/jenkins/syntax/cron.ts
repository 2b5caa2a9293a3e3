import { IANAZone } from 'luxon';
import { InvalidInput } from '../../platform/text/invalid-input';
import { jobHashSequence } from './cron-hash';

/* Parses Jenkins' cron syntax. */

/** One line of a timer, with its `H`s worked out. A minute must fit every field. */
export interface CronLine {
  /** Null for the default time zone. */
  zone: string | null;
  minutes: number[];
  hours: number[];
  days: number[];
  months: number[];
  /** Sunday is 0. */
  weekdays: number[];
}

/** `H` stays within the days that every month has, and counts Sunday once. */
const FIELDS = [
  { name: 'minute', least: 0, most: 59, mostHashed: 59 },
  { name: 'hour', least: 0, most: 23, mostHashed: 23 },
  { name: 'day of the month', least: 1, most: 31, mostHashed: 28 },
  { name: 'month', least: 1, most: 12, mostHashed: 12 },
  { name: 'day of the week', least: 0, most: 7, mostHashed: 6 },
];
type Field = (typeof FIELDS)[number];
type Hash = ReturnType<typeof jobHashSequence>;
type Range = [first: number, last: number, step: number];

const ALIASES = new Map([
  ['@yearly', 'H H H H *'],
  ['@annually', 'H H H H *'],
  ['@monthly', 'H H H * *'],
  ['@weekly', 'H H * * H'],
  ['@daily', 'H H * * *'],
  ['@midnight', 'H H(0-2) * * *'],
  ['@hourly', 'H * * * *'],
]);

/** Jenkins reads no further than an alias and the next token, so a comment may follow one, though not the five fields. */
const ALIAS = /^@[a-z]+(?=$|[ \t\d*/,@H()-])/;

const TERM =
  /^(?:(?<only>\d+)|(?:\*|(?<from>\d+)-(?<to>\d+)|(?<hashed>H)(?:\((?<low>\d+)-(?<high>\d+)\))?)(?:\/(?<step>\d+))?)$/;

function rangeOf(term: string, { name, least, most, mostHashed }: Field, hash: Hash): Range {
  const parts = TERM.exec(term)?.groups;
  if (!parts)
    throw new InvalidInput(
      `"${term}" is no ${name}; write a number, 1-5, *, H or H(1-5), the last four with /2 if need be`,
    );
  const { only, from, to, hashed, low, high } = parts;
  const first = Number(only ?? from ?? low ?? least);
  const last = Number(only ?? to ?? high ?? (hashed ? mostHashed : most));
  const step = Number(parts['step'] ?? 1);
  const outOfRange = [first, last].find((value) => value < least || value > most);
  if (outOfRange !== undefined) throw new InvalidInput(`the ${name} ${outOfRange} is not from ${least} to ${most}`);
  if (first > last) throw new InvalidInput(`"${term}" runs backwards; split it in two, with a comma`);
  const span = last - first + 1;
  const longest = hashed ? span : 2 ** 31 - 1;
  if (step < 1 || step > longest) throw new InvalidInput(`the step of "${term}" is not from 1 to ${longest}`);
  if (hashed && step === 1) return [first + hash(span), last, span];
  return [hashed ? first + hash(step) : first, last, step];
}

/** In ascending order. */
function valuesOf(text: string, field: Field, hash: Hash): number[] {
  const chosen = new Uint8Array(field.most + 1);
  for (const term of text.split(',')) {
    const [first, last, step] = rangeOf(term, field, hash);
    for (let value = first; value <= last; value += step) chosen[field.most === 7 ? value % 7 : value] = 1;
  }
  return [...chosen.keys()].filter((value) => chosen[value]);
}

function readLine(line: string, zone: string | null, hash: Hash): CronLine {
  if (line.startsWith('TZ=')) throw new InvalidInput('TZ= counts only in the very first line');
  if (line.startsWith('@')) {
    const meant = ALIASES.get(ALIAS.exec(line)?.[0] ?? '');
    if (!meant) throw new InvalidInput(`it is none of ${[...ALIASES.keys()].join(', ')}`);
    // Jenkins forgets the TZ= when it expands an alias.
    return readLine(meant, null, hash);
  }
  const texts = line.split(/[ \t]+/);
  if (texts.length !== FIELDS.length)
    throw new InvalidInput(`it needs 5 fields (${FIELDS.map(({ name }) => name).join(', ')}), and has ${texts.length}`);
  const [minutes = [], hours = [], days = [], months = [], weekdays = []] = FIELDS.map((field, index) =>
    valuesOf(texts[index] ?? '', field, hash),
  );
  return { zone, minutes, hours, days, months, weekdays };
}

/**
 * Whether `name` is in the time zone database, and is not an offset. Java checks its letter case, and `Intl` doesn't.
 */
function isZone(name: string): boolean {
  if (name.length > 100 || !name.split('/').every((part) => /^[A-Z]/.test(part)) || !IANAZone.isValidZone(name))
    return false;
  const { timeZone } = new Intl.DateTimeFormat('en', { timeZone: name }).resolvedOptions();
  return timeZone === name || timeZone.toLowerCase() !== name.toLowerCase();
}

/** Whether the timer has a line that no `TZ=` applies to, and that is therefore read in the default time zone. */
export function needsDefaultZone(spec: string): boolean {
  const lines = spec.split('\n').map((line) => line.trim());
  const zoned = lines[0]?.startsWith('TZ=');
  return lines.some((line) => (zoned ? line.startsWith('@') : line && !line.startsWith('#')));
}

/** Reads a timer as Jenkins would for a job of that full name. Throws `InvalidInput`. */
export function parseCron(spec: string, jobName: string): CronLine[] {
  const lines = spec.split('\n').map((line) => line.trim());
  const zone = lines[0]?.startsWith('TZ=') ? (lines.shift()?.slice(3) ?? '') : null;
  if (zone !== null && !isZone(zone))
    throw new InvalidInput(
      `has a timer in the unknown zone "${zone.slice(0, 100)}"; write one such as TZ=Asia/Shanghai`,
    );
  const hash = jobHashSequence(jobName);
  return lines
    .filter((line) => line && !line.startsWith('#'))
    .map((line) => {
      try {
        return readLine(line, zone, hash);
      } catch (error) {
        if (!(error instanceof InvalidInput)) throw error;
        throw new InvalidInput(
          `has the timer "${line.slice(0, 100)}", which Jenkins can't read: ${error.message.slice(0, 300)}`,
        );
      }
    });
}
