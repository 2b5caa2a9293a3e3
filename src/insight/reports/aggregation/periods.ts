import { DateTime } from 'luxon';
import { Problem } from '../../../gateway/http/problem';

export const PERIODS = ['hour', 'day', 'week', 'month'] as const;
export type Period = (typeof PERIODS)[number];

const MOST_PERIODS = 2500;
const DEFAULT_DAYS = 30;
const BACK = { m: 'minutes', h: 'hours', d: 'days' } as const;

/** In milliseconds. `until` is not part of it. */
export interface TimeWindow {
  since: number;
  until: number;
}

/** One spelling for each zone, as Luxon remembers every name that it is given. */
const zoneNamed = (timeZone: string) => new Intl.DateTimeFormat('en', { timeZone }).resolvedOptions().timeZone;

export function isTimeZone(name: string): boolean {
  try {
    return Boolean(zoneNamed(name));
  } catch {
    return false;
  }
}

/** Days are whole, so that a chart's first bar is: 1d is today. */
const daysUpTo = (end: DateTime, days: number) => end.minus({ days: days - 1 }).startOf('day');

function momentIn(field: string, text: string, now: DateTime): DateTime {
  const [, amount, unit] = /^([1-9]\d{0,5}) ?([mhd])$/.exec(text.toLowerCase()) ?? [];
  const back = unit ? BACK[unit as keyof typeof BACK] : undefined;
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

/** A window, cut where a zone's hours, days, weeks or months begin. Without a period it is one piece. */
export class Periods {
  /** Each one's beginning in local time. */
  readonly labels: string[] = [];
  /** One more than there are pieces. The first and the last are the window's own. */
  private readonly cuts: number[];
  private latest = 0;

  constructor({ since, until }: TimeWindow, period?: Period, timeZone = 'UTC') {
    this.cuts = [since];
    if (period) {
      const first = DateTime.fromMillis(since, { zone: zoneNamed(timeZone) }).startOf(period);
      if (+first.plus({ [period]: MOST_PERIODS }) < until) {
        const message = `gives over the limit of ${MOST_PERIODS} ${period}s; take a longer period, or a shorter time`;
        throw Problem.field('groupBy', message, 400, 'limit');
      }
      // Where the clocks skip midnight a day begins at one, and the next must not.
      const next = (start: DateTime) =>
        period === 'hour' ? start.plus({ hour: 1 }) : start.plus({ [period]: 1 }).startOf(period);
      for (let start: DateTime = first; +start < until; start = next(start)) {
        if (start !== first) this.cuts.push(+start);
        this.labels.push(String(start.toISO({ suppressMilliseconds: true })));
      }
    }
    this.cuts.push(until);
  }

  get count(): number {
    return this.cuts.length - 1;
  }

  /** -1 outside the window. Times come nearly in order, so it walks on from the last answer. */
  indexOf(time: number): number {
    if (time < this.cut(0) || time >= this.cut(this.count)) return -1;
    while (time < this.cut(this.latest)) this.latest--;
    while (time >= this.cut(this.latest + 1)) this.latest++;
    return this.latest;
  }

  /** Tells how much of a stretch of time falls in each piece. */
  split(from: number, to: number, take: (index: number, ms: number) => void): void {
    const first = this.indexOf(Math.max(from, this.cut(0)));
    for (let index = first; index >= 0 && index < this.count && this.cut(index) < to; index++)
      take(index, Math.min(to, this.cut(index + 1)) - Math.max(from, this.cut(index)));
  }

  private cut(index: number): number {
    return this.cuts[index] as number;
  }
}
