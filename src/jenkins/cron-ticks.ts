import { IANAZone } from 'luxon';
import type { CronLine } from './cron';

export const MINUTE_MS = 60_000;
const DAY_MS = 86_400_000;
/** The 29th of February falls on each day of the week within this. */
const FARTHEST_DAYS = 41 * 366;

const offsetMs = (zone: string, at: number) => IANAZone.create(zone).offset(at) * MINUTE_MS;

/** `wall` shows a zone's time in its UTC fields. */
const onDay = ({ days, months, weekdays }: CronLine, wall: Date) =>
  days.includes(wall.getUTCDate()) && months.includes(wall.getUTCMonth() + 1) && weekdays.includes(wall.getUTCDay());

/**
 * One minute, to hold many timers against. As in Jenkins, a timer ticks whenever the clock on the wall fits it: never in
 * an hour that daylight saving skips, and twice in one that it repeats.
 */
export class Minute {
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

function ticksOfLine(line: CronLine, zone: string, after: number, count: number): number[] {
  const ticks: number[] = [];
  const firstDay = Math.floor(after / DAY_MS) - 1;
  for (let day = firstDay; day < firstDay + FARTHEST_DAYS && ticks.length < count; day++) {
    const midnight = day * DAY_MS;
    if (!onDay(line, new Date(midnight))) continue;
    const offsets = [...new Set([offsetMs(zone, midnight - DAY_MS), offsetMs(zone, midnight + 2 * DAY_MS)])];
    const walls = line.hours.flatMap((hour) =>
      line.minutes.map((minute) => midnight + (hour * 60 + minute) * MINUTE_MS),
    );
    for (const offset of offsets) {
      const times = walls.map((wall) => wall - offset).filter((time) => time > after);
      ticks.push(...(offsets.length > 1 ? times.filter((time) => offsetMs(zone, time) === offset) : times));
    }
  }
  return ticks;
}

/** The first ticks after a time. A date that never comes has none. */
export function nextTicks(lines: CronLine[], defaultZone: string, after: Date, count: number): Date[] {
  const ticks = lines.flatMap((line) => ticksOfLine(line, line.zone ?? defaultZone, after.getTime(), count));
  return [...new Set(ticks)]
    .sort((a, b) => a - b)
    .slice(0, count)
    .map((time) => new Date(time));
}
