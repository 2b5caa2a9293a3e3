import { IANAZone } from 'luxon';
import type { CronLine } from './cron';

export const MINUTE_MS = 60_000;
const DAY_MS = 86_400_000;
/** The 29th of February falls on each day of the week within this. */
const FARTHEST_YEARS = 41;

const offsetMs = (zone: string, at: number) => IANAZone.create(zone).offset(at) * MINUTE_MS;

/** `wall` shows a zone's time in its UTC fields. */
const onDay = ({ days, months, weekdays }: CronLine, wall: Date) =>
  days.includes(wall.getUTCDate()) && months.includes(wall.getUTCMonth() + 1) && weekdays.includes(wall.getUTCDay());

/**
 * One minute, to hold many timers against. As in Jenkins, a timer ticks whenever the clock on the wall fits it: never in
 * an hour that daylight saving skips, and twice in one that it repeats.
 */
export class CronMinute {
  private readonly walls = new Map<string, Date>();

  constructor(readonly at: number) {}

  isTickOf(lines: CronLine[], defaultZone: string): boolean {
    return lines.some((line) => {
      const zone = line.zone ?? defaultZone;
      const wall = this.walls.get(zone) ?? new Date(this.at + offsetMs(zone, this.at));
      this.walls.set(zone, wall);
      return (
        line.minutes.includes(wall.getUTCMinutes()) && line.hours.includes(wall.getUTCHours()) && onDay(line, wall)
      );
    });
  }
}

/** A stretch of time in which a zone's clocks are not changed. */
interface Stretch {
  offset: number;
  from: number;
  to: number;
}

/** The one or two stretches in which the day that begins at `midnight` on the wall can lie. */
function stretchesAround(zone: string, midnight: number): Stretch[] {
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

/** The midnights on the wall of the days that fit, from `first` on. */
function* daysOf({ days, months, weekdays }: CronLine, first: number): Generator<number> {
  const firstYear = new Date(first).getUTCFullYear();
  // A day that its month has not even in a leap year never comes.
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

/** The first ticks after a time. A date that never comes has none. */
export function nextTicks(lines: CronLine[], defaultZone: string, after: Date, count: number): Date[] {
  const known = new Map<string, Stretch[]>();
  let ticks: number[] = [];
  for (const line of lines) {
    const zone = line.zone ?? defaultZone;
    const walls = line.hours.flatMap((hour) => line.minutes.map((minute) => (hour * 60 + minute) * MINUTE_MS));
    for (const midnight of daysOf(line, (Math.floor(after.getTime() / DAY_MS) - 1) * DAY_MS)) {
      // No zone is a whole day ahead of UTC.
      if (midnight - DAY_MS > (ticks[count - 1] ?? Infinity)) break;
      const stretches = known.get(`${zone} ${midnight}`) ?? stretchesAround(zone, midnight);
      known.set(`${zone} ${midnight}`, stretches);
      const found = stretches.flatMap(({ offset, from, to }) =>
        walls
          .map((wall) => midnight + wall - offset)
          .filter((time) => time > after.getTime() && time >= from && time < to)
          .slice(0, count),
      );
      ticks = [...new Set([...ticks, ...found])].sort((a, b) => a - b).slice(0, count);
    }
  }
  return ticks.map((time) => new Date(time));
}
