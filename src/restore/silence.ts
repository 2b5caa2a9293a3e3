import type { Traces } from './evidence';

/** The other installation counts as gone when it has missed this many signs of life. */
export const MISSED_SIGNS = 3;

/** Compares the looks at the controllers, for an installation that itself changes nothing there. */
export class Silence {
  /** What each controller showed last, and since when it has answered every look with that sign. */
  private readonly seen = new Map<string, { traces: Traces; since: number | null }>();

  /** `serial` is that of the last sign that the database knows of. */
  constructor(private readonly serial: number) {}

  /** Takes a look, made at `now`. `activeOn` names a controller on which the other side has done something. */
  judge(look: Traces[], now: number): { activeOn?: string; gone: boolean } {
    for (const [name, earlier] of this.seen)
      if (!look.some(({ controller }) => controller === name)) earlier.since = null;
    let activeOn: string | undefined;
    let gone = false;
    for (const traces of look) {
      const { controller, sign, markers } = traces;
      const earlier = this.seen.get(controller);
      const before = earlier?.traces ?? traces;
      const changed =
        (sign?.serial ?? 0) > (before.sign?.serial ?? 0) || markers.some((marker) => !before.markers.includes(marker));
      const since = changed ? now : (earlier?.since ?? now);
      this.seen.set(controller, { traces, since });
      if (changed) activeOn = controller;
      // A sign that was old when the backup was taken would stand still under a living installation too.
      gone ||= sign !== null && sign.serial >= this.serial - 1 && now - since >= MISSED_SIGNS * sign.everyMs;
    }
    return { activeOn, gone: gone && !activeOn };
  }
}
