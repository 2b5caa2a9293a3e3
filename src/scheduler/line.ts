import type { Lane, Waiter } from '../queue/lane';
import { fairest } from './fair-share';
import { lastsLong } from './locks';
import { hasAged, type Seat } from './placement';
import type { Kind, Scene } from './scene';

/** A lane in a round. Its head moves on as its builds are placed. */
export interface Runner {
  lane: Lane;
  /** A long build stands in line as if it had been submitted that much earlier: by its own duration. */
  leadMs: number;
  /** The builds behind the head, read when the lane first wins a seat. */
  behind?: Waiter[];
}

/** Lanes that only age sets apart. The one that goes first stands last. */
export interface File {
  kind: Kind;
  tenant: string;
  priority: number;
  ageing: number;
  runners: Runner[];
}

export const frontOf = ({ runners }: File): Runner => runners.at(-1) as Runner;

/** Below zero if `a` goes first. A burst ends sooner when its long builds don't start last. */
const compare = (a: Runner, b: Runner): number =>
  (a.leadMs !== b.leadMs && a.lane.head.since - a.leadMs - (b.lane.head.since - b.leadMs)) ||
  a.lane.head.id - b.lane.head.id;

/** The priority of the build that the controller started last. */
export function lastPriorityOn({ occupants, past }: Seat): number {
  const latest = [...past, ...occupants].sort((a, b) => a.placedAt - b.placedAt).at(-1);
  return latest?.priority ?? -1;
}

/** The order in which waiting builds are offered a slot: by priority, then by fair share, then by age. */
export class Line {
  private files: File[] = [];

  constructor(
    kinds: Kind[],
    private readonly scene: Scene,
  ) {
    for (const kind of kinds) {
      const files = new Map<string, File>();
      for (const lane of kind.lanes) {
        const { tenant, meanMs } = lane;
        const [policy, priority] = [scene.policyOf(lane), scene.priorityOf(lane)];
        const { ageing } = policy;
        const key = `${priority} ${ageing} ${tenant}`;
        const file = files.get(key) ?? { kind, tenant, priority, ageing, runners: [] };
        files.set(key, file);
        file.runners.push({ lane, leadMs: lastsLong(policy, meanMs) ? meanMs : 0 });
      }
      for (const file of files.values()) {
        file.runners.sort((a, b) => compare(b, a));
        this.files.push(file);
      }
    }
  }

  /** The file whose front is next. */
  first(): File | undefined {
    const top = this.files.reduce((highest, { priority }) => Math.max(highest, priority), 0);
    return this.next(this.files.filter(({ priority }) => priority === top));
  }

  /** The next of the files below `priority` whose fronts have waited long enough to make up for that. */
  firstAged(priority: number, passed: ReadonlySet<File>): File | undefined {
    const isDue = (file: File) =>
      hasAged(frontOf(file).lane.head.since, file.ageing, priority - file.priority, this.scene.now);
    return this.next(this.files.filter((file) => file.priority < priority && !passed.has(file) && isDue(file)));
  }

  /** Takes the front out. With its next head, the lane lines up again. */
  advance(file: File, head?: Waiter): void {
    const runner = file.runners.pop();
    if (runner && head) {
      const next = { ...runner, lane: { ...runner.lane, head } };
      file.runners.splice(file.runners.findLastIndex((other) => compare(other, next) > 0) + 1, 0, next);
    }
    if (file.runners.length === 0) this.files = this.files.filter((other) => other !== file);
  }

  drop(kind: Kind): void {
    this.files = this.files.filter((file) => file.kind !== kind);
  }

  private next(files: File[]): File | undefined {
    const claims = new Map<string, { file: File; tenant: string; seats: Seat[]; buildId: number }>();
    for (const file of files) {
      const { tenant, kind } = file;
      const rival = claims.get(tenant)?.file;
      if (!rival || compare(frontOf(file), frontOf(rival)) < 0)
        claims.set(tenant, { file, tenant, seats: kind.seats, buildId: frontOf(file).lane.head.id });
    }
    return fairest([...claims.values()], this.scene)?.file;
  }
}
