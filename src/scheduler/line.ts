import { groupBy } from '../platform/util/group-by';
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

/** Files among which fair share and then age decide. Each tenant's are kept in order, so a turn looks at one of them. */
class Rivals {
  /** The one that goes first stands last. */
  private readonly byTenant: Map<string, File[]>;

  constructor(files: File[]) {
    this.byTenant = groupBy(files, ({ tenant }) => tenant);
    for (const own of this.byTenant.values()) own.sort((a, b) => compare(frontOf(b), frontOf(a)));
  }

  next(scene: Scene): File | undefined {
    const claims = [...this.byTenant].map(([tenant, own]) => {
      const file = own.at(-1) as File;
      return { file, tenant, seats: file.kind.seats, buildId: frontOf(file).lane.head.id };
    });
    return fairest(claims, scene)?.file;
  }

  add(file: File): void {
    const own = this.byTenant.get(file.tenant) ?? [];
    this.byTenant.set(file.tenant, own);
    enter(own, file, frontOf);
  }

  delete(file: File): void {
    const own = this.byTenant.get(file.tenant) ?? [];
    const index = own.lastIndexOf(file);
    if (index >= 0) own.splice(index, 1);
    if (own.length === 0) this.byTenant.delete(file.tenant);
  }
}

/** The order in which waiting builds are offered a slot: by priority, then by fair share, then by age. */
export class Line {
  /** Those that are still in the line. */
  private readonly files: Set<File>;
  private readonly byKind: Map<Kind, File[]>;
  /** The highest comes first. */
  private readonly byPriority: Map<number, Rivals>;

  constructor(
    kinds: Kind[],
    private readonly scene: Scene,
  ) {
    const files = kinds.flatMap((kind) =>
      kind.ranks.map(({ key, tenant, priority, ageing, runners }): File => {
        return { key, tenant, priority, ageing, runners, kind, left: runners.length, again: [] };
      }),
    );
    this.files = new Set(files);
    this.byKind = groupBy(files, ({ kind }) => kind);
    const levels = [...groupBy(files, ({ priority }) => priority)].sort(([a], [b]) => b - a);
    this.byPriority = new Map(levels.map(([priority, level]) => [priority, new Rivals(level)]));
  }

  /** The file whose front is next. */
  first(): File | undefined {
    for (const rivals of this.byPriority.values()) {
      const file = rivals.next(this.scene);
      if (file) return file;
    }
    return undefined;
  }

  /**
   * In their turns, the wanted files below `priority` whose fronts have waited long enough to make up for that. A file
   * comes again only with another front.
   */
  *aged(priority: number, isWanted: (file: File) => boolean): Generator<File> {
    if ([...this.byPriority.keys()].every((level) => level >= priority)) return;
    const isDue = (file: File) =>
      file.priority < priority &&
      this.files.has(file) &&
      hasAged(frontOf(file).lane.head.since, file.ageing, priority - file.priority, this.scene.now) &&
      isWanted(file);
    const rivals = new Rivals([...this.files].filter(isDue));
    for (let file; (file = rivals.next(this.scene));) {
      rivals.delete(file);
      if (!isDue(file)) continue;
      const front = frontOf(file);
      yield file;
      if (isDue(file) && frontOf(file) !== front) rivals.add(file);
    }
  }

  /** Takes the front out. With its next head, the lane lines up again. */
  advance(file: File, head?: Waiter): void {
    const [runner, rivals] = [frontOf(file), this.byPriority.get(file.priority)];
    rivals?.delete(file);
    if (runner === file.again.at(-1)) file.again.pop();
    else file.left--;
    if (head) enter(file.again, { ...runner, lane: { ...runner.lane, head } }, (it) => it);
    if (file.left + file.again.length > 0) rivals?.add(file);
    else this.files.delete(file);
  }

  drop(file: File): void {
    if (this.files.delete(file)) this.byPriority.get(file.priority)?.delete(file);
  }

  dropKind(kind: Kind): void {
    for (const file of this.byKind.get(kind) ?? []) this.drop(file);
  }
}
