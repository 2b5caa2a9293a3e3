import { DateTime } from 'luxon';
import { Problem } from '../../../gateway/http/problem';

export const PERIODS = ['hour', 'day', 'week', 'month'] as const;
export type Period = (typeof PERIODS)[number];

const MAX_PERIODS = 2500;
const DEFAULT_DAYS = 30;
const UNITS_AGO = { m: 'minutes', h: 'hours', d: 'days' } as const;

/** The time that a report covers, in milliseconds. `until` is not included. */
export interface TimeWindow {
  since: number;
  until: number;
}

/** Gives one spelling for each zone, because Luxon caches every name that it is given. */
const zoneNamed = (timeZone: string) => new Intl.DateTimeFormat('en', { timeZone }).resolvedOptions().timeZone;

export function isTimeZone(name: string): boolean {
  try {
    return Boolean(zoneNamed(name));
  } catch {
    return false;
  }
}

/** Counts whole days, so that a chart's first bar is a whole day too. "1d" is today. */
const daysUpTo = (end: DateTime, days: number) => end.minus({ days: days - 1 }).startOf('day');

function momentIn(field: string, text: string, now: DateTime): DateTime {
  const [, amount, unit] = /^([1-9]\d{0,5}) ?([mhd])$/.exec(text.toLowerCase()) ?? [];
  const back = unit ? UNITS_AGO[unit as keyof typeof UNITS_AGO] : undefined;
  let moment: DateTime = DateTime.invalid('not a day');
  if (back) moment = back === 'days' ? daysUpTo(now, Number(amount)) : now.minus({ [back]: Number(amount) });
  else if (/^\d{4}-\d\d/.test(text))
    moment = DateTime.fromISO(text.toUpperCase().replace(/^(.{10}) /, '$1T'), { zone: now.zone });
  if (moment.isValid && moment.year >= 1970 && moment.year < 9999) return moment;
  const forms = '2030-01-31, 2030-01-31T09:00, 2030-01-31T09:00:00Z, 7d or 12h';
  throw Problem.field(field, `must be a time from 1970 on, such as ${forms}; in a URL, write "+" as %2B`);
}

export function windowOf(asked: { since?: string; until?: string; timeZone: string }, now: Date): TimeWindow {
  const present = DateTime.fromJSDate(now, { zone: zoneNamed(asked.timeZone) });
  const until = asked.until ? momentIn('until', asked.until, present) : present.plus(1);
  const since = asked.since ? momentIn('since', asked.since, present) : daysUpTo(until.minus(1), DEFAULT_DAYS);
  if (since >= until) throw Problem.field('since', 'must be before until, which is not included and by default is now');
  return { since: since.toMillis(), until: until.toMillis() };
}

/** A time window, split where a zone's hours, days, weeks or months begin. Without a period it is one piece. */
export class Periods {
  /** The beginning of each piece, in local time. */
  readonly labels: string[] = [];
  /** One more than there are pieces. The first and the last are the window's own ends. */
  private readonly boundaries: number[];
  private lastIndex = 0;

  constructor({ since, until }: TimeWindow, period?: Period, timeZone = 'UTC') {
    this.boundaries = [since];
    if (period) {
      const first = DateTime.fromMillis(since, { zone: zoneNamed(timeZone) }).startOf(period);
      if (+first.plus({ [period]: MAX_PERIODS }) < until) {
        const message = `gives over the limit of ${MAX_PERIODS} ${period}s; take a longer period, or a shorter time`;
        throw Problem.field('groupBy', message, 400, 'limit');
      }
      // Where the clocks skip midnight a day begins at 01:00, and the next day must begin at midnight again.
      const next = (start: DateTime) =>
        period === 'hour' ? start.plus({ hour: 1 }) : start.plus({ [period]: 1 }).startOf(period);
      for (let start: DateTime = first; +start < until; start = next(start)) {
        if (start !== first) this.boundaries.push(+start);
        this.labels.push(String(start.toISO({ suppressMilliseconds: true })));
      }
    }
    this.boundaries.push(until);
  }

  get count(): number {
    return this.boundaries.length - 1;
  }

  /**
   * The piece that holds a time, or -1 outside the window. Times come nearly in order, so the search starts at the last
   * answer.
   */
  indexOf(time: number): number {
    if (time < this.boundary(0) || time >= this.boundary(this.count)) return -1;
    while (time < this.boundary(this.lastIndex)) this.lastIndex--;
    while (time >= this.boundary(this.lastIndex + 1)) this.lastIndex++;
    return this.lastIndex;
  }

  /**
   * Calls `take` for each piece that the time from `from` to `to` touches, with the milliseconds that fall in the
   * piece.
   */
  split(from: number, to: number, take: (index: number, ms: number) => void): void {
    const first = this.indexOf(Math.max(from, this.boundary(0)));
    for (let index = first; index >= 0 && index < this.count && this.boundary(index) < to; index++)
      take(index, Math.min(to, this.boundary(index + 1)) - Math.max(from, this.boundary(index)));
  }

  private boundary(index: number): number {
    return this.boundaries[index] as number;
  }
}
