import type { TrackRecord } from '../builds/track-records';
import type { Controller } from '../fleet/controller.entity';
import type { Prospect } from '../fleet/nursery';
import { Buckets } from '../platform/util/buckets';
import type { Lane } from '../queue/lane';
import type { Rules } from '../queue/rules';
import { Lineup, needsIn, type Rank } from './lineup';
import { Locks } from './locks';
import type { Demand, Occupant, PastStay, Seat } from './placement';
import { meetsNeeds } from './usable';

const PAST_PER_SEAT = 48;

/** The lanes that have the same needs, and the seats that are up and meet them. */
export interface Kind {
  key: string;
  ranks: Rank[];
  seats: Seat[];
}

/** The fleet and its backlog at one moment. Dispatch, explanations and forecasts all judge by one. */
export class Scene {
  readonly seats: Seat[];
  readonly byJob = new Buckets(({ jobId }: Occupant) => jobId);
  readonly byTenant = new Buckets(({ tenant }: Occupant) => tenant);
  readonly byGroup = new Buckets(({ group }: Occupant) => group?.key);
  lineup: Lineup;
  kinds: Kind[] = [];
  /** Only explanations go by these. */
  prospects: Prospect[] = [];
  /** All that has run since this moment is known. Of earlier times, mostly the long builds are. */
  knownSince: number;
  private readonly seatsById: Map<number, Seat>;
  private knownLocks?: Locks;
  private readonly waiting = new Map<string | number, Lane[]>();
  private readonly found = new Map<string, Lane | undefined>();
  private wants?: Map<Seat, number>;

  constructor(
    public now: number,
    readonly rules: Rules,
    controllers: Controller[],
    open: Occupant[] = [],
    past: PastStay[] = [],
  ) {
    this.lineup = new Lineup(rules);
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

  expecting(prospects: Prospect[]): this {
    this.prospects = prospects;
    return this;
  }

  demandOf(lane: Lane, record: TrackRecord): Demand {
    return { ...lane, record, policy: this.policyOf(lane) };
  }

  policyOf({ tenant, version }: Lane): Demand['policy'] {
    return this.rules.policyOf(tenant, version);
  }

  /** The waiting lanes of a tenant, or by its id of a job: the highest priority first, and then the oldest. */
  lanesOf(subject: string | number): Lane[] {
    const lanes =
      this.waiting.get(subject) ??
      [...this.lineup.of(subject)].sort((a, b) => b.priority - a.priority || a.head.id - b.head.id);
    this.waiting.set(subject, lanes);
    return lanes;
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

  /** Says what waits. `candidates` are the ids of each kind's controllers, if they have been worked out. */
  queue(waiting: Lineup | Lane[], candidates?: ReadonlyMap<string, number[]>): this {
    this.lineup = Array.isArray(waiting) ? new Lineup(this.rules, waiting) : waiting;
    const seatsOf = new Map<number[], Seat[]>();
    this.kinds = [...this.lineup.kinds].map(([kind, ranks]) => {
      const [ids, needs] = [candidates?.get(kind), needsIn(ranks.values())];
      const seats = ids
        ? (seatsOf.get(ids) ?? ids.flatMap((id) => this.seat(id) ?? []))
        : this.seats.filter((seat) => seat.controller.state === 'up' && meetsNeeds(seat, { needs }));
      if (ids) seatsOf.set(ids, seats);
      return { key: kind, ranks: [...ranks.values()], seats };
    });
    this.wants = undefined;
    this.waiting.clear();
    this.found.clear();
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
