import { IANAZone } from 'luxon';
import type { CronLine } from './cron';

/* Works out when a timer fires, in its time zone. */

export const MINUTE_MS = 60_000;
const DAY_MS = 86_400_000;
/** Within this many years, the 29th of February falls on every day of the week. */
const FARTHEST_YEARS = 41;

const offsetMs = (zone: string, at: number) => IANAZone.create(zone).offset(at) * MINUTE_MS;

/** Whether the line matches the day. `local` holds a zone's local time in its UTC fields. */
const onDay = ({ days, months, weekdays }: CronLine, local: Date) =>
  days.includes(local.getUTCDate()) && months.includes(local.getUTCMonth() + 1) && weekdays.includes(local.getUTCDay());

/**
 * One minute, against which many timers are checked. As in Jenkins, a timer ticks whenever the local time matches it:
 * never in an hour that daylight saving skips, and twice in an hour that it repeats.
 */
export class CronMinute {
  private readonly localTimes = new Map<string, Date>();

  constructor(readonly at: number) {}

  isTickOf(lines: CronLine[], defaultZone: string): boolean {
    return lines.some((line) => {
      const zone = line.zone ?? defaultZone;
      const local = this.localTimes.get(zone) ?? new Date(this.at + offsetMs(zone, this.at));
      this.localTimes.set(zone, local);
      return (
        line.minutes.includes(local.getUTCMinutes()) && line.hours.includes(local.getUTCHours()) && onDay(line, local)
      );
    });
  }
}

/** A period in which a zone's clocks are not changed. */
interface OffsetPeriod {
  offset: number;
  from: number;
  to: number;
}

/** The one or two periods that can overlap the day which begins at the local time `midnight`. */
function periodsAround(zone: string, midnight: number): OffsetPeriod[] {
  let [earlier, later] = [midnight - DAY_MS, midnight + 2 * DAY_MS];
  const [before, after] = [offsetMs(zone, earlier), offsetMs(zone, later)];
  if (before === after) return [{ offset: before, from: -Infinity, to: Infinity }];
  while (later - earlier > MINUTE_MS) {
    const middle = earlier + Math.floor((later - earlier) / MINUTE_MS / 2) * MINUTE_MS;
    if (offsetMs(zone, middle) === before) earlier = middle;
    else later = middle;
  }
  return [
    { offset: before, from: -Infinity, to: later },
    { offset: after, from: later, to: Infinity },
  ];
}

/** The local midnights of the days that match the line, from `first` on. */
function* daysOf({ days, months, weekdays }: CronLine, first: number): Generator<number> {
  const firstYear = new Date(first).getUTCFullYear();
  // Leaves out dates that don't exist even in a leap year, such as 30 February.
  const dates = months.flatMap((month) =>
    days.filter((day) => Date.UTC(2000, month - 1, day) < Date.UTC(2000, month)).map((day) => [month, day] as const),
  );
  for (let year = firstYear; dates.length > 0 && year <= firstYear + FARTHEST_YEARS; year++) {
    for (const [month, day] of dates) {
      const date = new Date(Date.UTC(year, month - 1, day));
      if (date.getTime() >= first && date.getUTCDate() === day && weekdays.includes(date.getUTCDay()))
        yield date.getTime();
    }
  }
}

/** The first `count` ticks after a time. A timer for a date that doesn't exist has none. */
export function nextTicks(lines: CronLine[], defaultZone: string, after: Date, count: number): Date[] {
  const known = new Map<string, OffsetPeriod[]>();
  let ticks: number[] = [];
  for (const line of lines) {
    const zone = line.zone ?? defaultZone;
    const localTimes = line.hours.flatMap((hour) => line.minutes.map((minute) => (hour * 60 + minute) * MINUTE_MS));
    for (const midnight of daysOf(line, (Math.floor(after.getTime() / DAY_MS) - 1) * DAY_MS)) {
      // No zone is a whole day ahead of UTC.
      if (midnight - DAY_MS > (ticks[count - 1] ?? Infinity)) break;
      const periods = known.get(`${zone} ${midnight}`) ?? periodsAround(zone, midnight);
      known.set(`${zone} ${midnight}`, periods);
      const found = periods.flatMap(({ offset, from, to }) =>
        localTimes
          .map((local) => midnight + local - offset)
          .filter((time) => time > after.getTime() && time >= from && time < to)
          .slice(0, count),
      );
      ticks = [...new Set([...ticks, ...found])].sort((a, b) => a - b).slice(0, count);
    }
  }
  return ticks.map((time) => new Date(time));
}
