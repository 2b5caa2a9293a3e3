import type { Waiter } from '../queue/lane';
import { fairest } from './fair-share';
import { compare, enter, type Rank, type Runner } from './lineup';
import { hasAged, type Seat } from './placement';
import type { Kind, Scene } from './scene';

/** A round's way through a rank, which it leaves as it is. */
export interface File extends Rank {
  kind: Kind;
  /** How many of the runners have yet to have their turn. */
  left: number;
  /** Lanes that have had one, with their next heads. */
  again: Runner[];
}

export function frontOf({ runners, left, again }: File): Runner {
  const [next, returned] = [runners[left - 1], again.at(-1)];
  return (next && (!returned || compare(next, returned) < 0) ? next : returned) as Runner;
}

/** The priority of the build that the controller started last. */
export function lastPriorityOn({ occupants, past }: Seat): number {
  const latest = [...past, ...occupants].sort((a, b) => a.placedAt - b.placedAt).at(-1);
  return latest?.priority ?? -1;
}

/** The order in which waiting builds are offered a slot: by priority, then by fair share, then by age. */
export class Line {
  private files: File[];

  constructor(
    kinds: Kind[],
    private readonly scene: Scene,
  ) {
    this.files = kinds.flatMap((kind) =>
      kind.ranks.map((rank) => ({ ...rank, kind, left: rank.runners.length, again: [] })),
    );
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
    const runner = frontOf(file);
    if (runner === file.again.at(-1)) file.again.pop();
    else file.left--;
    if (head) enter(file.again, { ...runner, lane: { ...runner.lane, head } });
    if (file.left + file.again.length === 0) this.drop(file);
  }

  /** Takes out a file, or all those of a kind. */
  drop(subject: File | Kind): void {
    this.files = this.files.filter((file) => file !== subject && file.kind !== subject);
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
