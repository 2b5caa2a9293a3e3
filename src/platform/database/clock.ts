import { Injectable } from '@nestjs/common';

export const DAY_MS = 86_400_000;

/** The database's time, which all instances share. This machine's wall clock decides nothing. */
@Injectable()
export class Clock {
  private offset = Date.now() - performance.now();
  private latest = 0;

  /** Takes the database's time, read by a query sent at `askedAt` (monotonic). */
  set(databaseTime: Date, askedAt: number): void {
    // The reading was made between the question and now, which bounds the offset on both sides.
    const least = databaseTime.getTime() - performance.now();
    const most = databaseTime.getTime() + 1 - askedAt;
    const offset = Math.min(Math.max(this.offset, least), most);
    if (this.offset - offset > 1000) this.latest = 0;
    this.offset = offset;
  }

  /** Never steps back for a small correction, so that an end can't precede its start. */
  now(): Date {
    this.latest = Math.max(this.latest, Math.floor(performance.now() + this.offset));
    return new Date(this.latest);
  }

  in(ms: number): Date {
    return new Date(this.now().getTime() + ms);
  }

  msSince(time: Date): number {
    return this.now().getTime() - time.getTime();
  }
}
