import type { ControllerTraces } from './clone-evidence';

/** The other installation counts as gone when it has missed this many signs of life. */
export const MISSED_SIGNS = 3;

/** Tells from successive readings of the controllers whether another installation is at work. Ours, on standby, changes nothing there. */
export class OtherInstallationWatch {
  /**
   * What each controller showed when it last had something new, and since when it has answered every time. What is missing
   * from one reading, like a Pipeline that has yet to resume after a restart, is not new in the next.
   */
  private readonly seen = new Map<string, { serial: number; markers: Set<string>; since: number | null }>();

  /** `serial` is that of the last sign that the database knows of. */
  constructor(private readonly serial: number) {}

  /** Takes a reading made at `now`. `activeOn` names a controller on which the other installation has done something. */
  judge(reading: ControllerTraces[], now: number): { activeOn?: string; gone: boolean } {
    for (const [name, earlier] of this.seen)
      if (!reading.some(({ controller }) => controller === name)) earlier.since = null;
    let activeOn: string | undefined;
    let gone = false;
    for (const { controller, sign, markers } of reading) {
      const serial = sign?.serial ?? 0;
      const seen = this.seen.get(controller) ?? { serial, markers: new Set(markers), since: now };
      const changed = serial > seen.serial || markers.some((marker) => !seen.markers.has(marker));
      const since = changed ? now : (seen.since ?? now);
      this.seen.set(controller, changed ? { serial, markers: new Set(markers), since } : { ...seen, since });
      if (changed) activeOn = controller;
      // A sign that was old when the backup was taken would stand still under a living installation too.
      gone ||= sign !== null && sign.serial >= this.serial - 1 && now - since >= MISSED_SIGNS * sign.everyMs;
    }
    return { activeOn, gone: gone && !activeOn };
  }
}
