import type { TrackRecord } from '../builds/track-records';
import type { Controller } from '../fleet/controller.entity';
import { groupBy } from '../platform/group-by';
import type { Lane } from '../queue/lane';
import type { Rules } from '../queue/rules';
import { Locks } from './locks';
import type { Demand, Occupant, PastStay, Seat } from './placement';

const PAST_PER_SEAT = 48;

/** The lanes that have the same needs, and the seats that are up and meet them. */
export interface Kind {
  lanes: Lane[];
  seats: Seat[];
}

/** What has ended matters only between tenants, between priorities, and between kinds that share a cap or a job's turn. */
export function isContested(lanes: Lane[], rules: Rules): boolean {
  const [first] = lanes;
  const kindOfJob = new Map(lanes.map(({ job, kind }) => [job.id, kind]));
  return lanes.some(
    ({ tenant, priority, kind, job }) =>
      tenant !== first?.tenant ||
      priority !== first.priority ||
      kind !== (rules.quotaOf(tenant).maxRunning === null ? kindOfJob.get(job.id) : first.kind),
  );
}

/** The occupants that have something in common. */
class Index<Key> {
  private readonly members = new Map<Key, Set<Occupant>>();

  constructor(private readonly keyOf: (occupant: Occupant) => Key) {}

  of(key: Key): ReadonlySet<Occupant> {
    return this.members.get(key) ?? new Set();
  }

  add(occupant: Occupant): void {
    const key = this.keyOf(occupant);
    this.members.set(key, (this.members.get(key) ?? new Set<Occupant>()).add(occupant));
  }

  delete(occupant: Occupant): void {
    this.members.get(this.keyOf(occupant))?.delete(occupant);
  }
}

/** The fleet and its backlog at one moment. Dispatch, explanations and forecasts all judge by one. */
export class Scene {
  readonly seats: Seat[];
  readonly byJob = new Index(({ jobId }) => jobId);
  readonly byTenant = new Index(({ tenant }) => tenant);
  readonly byGroup = new Index(({ group }) => group?.key);
  /** The oldest waiting build of each concurrency group. */
  readonly firstInGroup = new Map<string, number>();
  kinds: Kind[] = [];
  /** All that has run since this moment is known. Of earlier times, mostly the long builds are. */
  knownSince: number;
  private readonly seatsById: Map<number, Seat>;
  private knownLocks?: Locks;
  private readonly topInGroup = new Map<string, number>();
  private waiting?: Map<string | number, Lane[]>;
  private readonly found = new Map<string, Lane | undefined>();
  private wants?: Map<Seat, number>;

  constructor(
    public now: number,
    readonly rules: Rules,
    controllers: Controller[],
    open: Occupant[] = [],
    past: PastStay[] = [],
  ) {
    this.seats = controllers.map((it) => ({ controller: it, occupants: [], past: [], reservation: it.reservation }));
    this.seatsById = new Map(this.seats.map((seat) => [seat.controller.id, seat]));
    this.knownSince = past.at(-1)?.endedAt ?? 0;
    for (const occupant of open) this.add(occupant);
    for (const stay of past.toReversed()) this.remember(stay);
  }

  get locks(): Locks {
    return (this.knownLocks ??= new Locks(this.seats, this.rules.settings.lockShare));
  }

  seat(controllerId: number): Seat | undefined {
    return this.seatsById.get(controllerId);
  }

  demandOf(lane: Lane, record: TrackRecord): Demand {
    return { ...lane, record, policy: this.policyOf(lane) };
  }

  policyOf({ tenant, version }: Lane): Demand['policy'] {
    return this.rules.policyOf(tenant, version);
  }

  /** A build that others in its group have to wait for takes on the highest of their priorities. */
  priorityOf({ group, priority }: Lane): number {
    return Math.max(priority, (group && this.topInGroup.get(group.key)) ?? 0);
  }

  /** The waiting lanes of a tenant, or by its id of a job: the highest priority first, and then the oldest. */
  lanesOf(subject: string | number): Lane[] {
    if (!this.waiting) {
      const lanes = this.kinds
        .flatMap((kind) => kind.lanes)
        .sort((a, b) => b.priority - a.priority || a.head.id - b.head.id);
      this.waiting = new Map<string | number, Lane[]>([
        ...groupBy(lanes, ({ tenant }) => tenant),
        ...groupBy(lanes, ({ job }) => job.id),
      ]);
    }
    return this.waiting.get(subject) ?? [];
  }

  /** Remembers a tenant's or job's overtaken lane until the scene changes. */
  once(subject: string | number, find: () => Lane | undefined): Lane | undefined {
    const key = `${this.now} ${typeof subject} ${subject}`;
    if (!this.found.has(key)) this.found.set(key, find());
    return this.found.get(key);
  }

  /** The lane is as it was read, but a round has since placed its head. */
  hasPlaced({ job, head }: Lane): boolean {
    return [...this.byJob.of(job.id)].some(({ buildId }) => buildId === head.id);
  }

  /** Says what waits. */
  queue(kinds: Kind[]): this {
    this.kinds = kinds;
    this.wants = undefined;
    this.waiting = undefined;
    this.found.clear();
    this.firstInGroup.clear();
    this.topInGroup.clear();
    for (const { group, head, priority } of kinds.flatMap(({ lanes }) => lanes)) {
      if (!group) continue;
      this.firstInGroup.set(group.key, Math.min(head.id, this.firstInGroup.get(group.key) ?? Infinity));
      this.topInGroup.set(group.key, Math.max(priority, this.topInGroup.get(group.key) ?? 0));
    }
    return this;
  }

  /** How much the waiting builds depend on the seat. Each kind spreads one point over the seats that it can use. */
  wantFor(seat: Seat): number {
    if (!this.wants) {
      this.wants = new Map();
      for (const { seats } of this.kinds)
        for (const each of seats) this.wants.set(each, (this.wants.get(each) ?? 0) + 1 / seats.length);
    }
    return this.wants.get(seat) ?? 0;
  }

  add(occupant: Occupant): void {
    this.seat(occupant.controllerId)?.occupants.push(occupant);
    for (const index of [this.byJob, this.byTenant, this.byGroup]) index.add(occupant);
    this.found.clear();
    if (occupant.locks) this.knownLocks = undefined;
  }

  /** The occupant ends now. */
  end(occupant: Occupant): void {
    const seat = this.seat(occupant.controllerId);
    if (seat) seat.occupants = seat.occupants.filter((other) => other !== occupant);
    for (const index of [this.byJob, this.byTenant, this.byGroup]) index.delete(occupant);
    this.found.clear();
    if (occupant.locks) this.knownLocks = undefined;
    this.remember({ ...occupant, endedAt: this.now });
  }

  private remember(stay: PastStay): void {
    const seat = this.seat(stay.controllerId);
    if (!seat) return;
    seat.past.unshift(stay);
    for (const { endedAt } of seat.past.splice(PAST_PER_SEAT)) this.knownSince = Math.max(this.knownSince, endedAt);
  }
}
