import type { Waiting } from '../../builds/lifecycle/builds.dto';
import { asLabelExpression, matchesLabels, parseLabelExpression } from '../../jenkins/syntax/label-expression';
import type { Want } from '../../jobs/wanted-resources';
import { counted, listed, oneLine, quoted } from '../../platform/text/words';
import { type Claim, isFateUnknown } from './claim';
import type { Forgotten } from './forgotten-locks';
import type { ResourceState } from './resource.entity';

export const LOCK_REASONS = ['awaiting_lock', 'lock_stuck', 'no_resource'] as const;
export type LockWait = Waiting & { reason: (typeof LOCK_REASONS)[number] };

export interface Holder {
  buildId: number;
  job: string;
  /** The controller on which it may or may not still run. */
  unknownOn?: string;
  /** It is its turn, but its controller is silent. */
  isNext?: true;
}

/** A tenant's resources and claims, as they are stored. */
export interface TenantLocks {
  resources: ResourceState[];
  claims: Claim[];
  forgotten?: Forgotten;
}

export const holderOf = (claim: Claim): Holder => ({
  buildId: claim.buildId,
  job: claim.job,
  unknownOn: isFateUnknown(claim) ? claim.controller : undefined,
});

/** One tenant's resources and who holds them. It works in memory, and a decision enters in it what it grants. */
export class LockTable {
  readonly holders = new Map<string, Holder>();
  private readonly reservations = new Map<string, string>();
  private readonly byLabel = new Map<string, string[]>();

  constructor(
    private readonly resources: ResourceState[],
    readonly forgotten?: Forgotten,
  ) {
    for (const { name, reservedBy } of resources) if (reservedBy) this.reservations.set(name, reservedBy);
  }

  static of({ resources, claims, forgotten }: TenantLocks): LockTable {
    const table = new LockTable(resources, forgotten);
    for (const claim of claims) table.take(claim.names, holderOf(claim));
    return table;
  }

  /** The names among which the want chooses. */
  candidatesOf(want: Want): string[] {
    if ('names' in want) return want.names;
    const { label } = want;
    let names = this.byLabel.get(label);
    if (!names) {
      const expression = parseLabelExpression(asLabelExpression(label));
      const matches = ({ labels }: ResourceState) => labels.includes(label) || matchesLabels(expression, labels);
      this.byLabel.set(label, (names = this.resources.filter(matches).map(({ name }) => name)));
    }
    return names;
  }

  /** The free names that meet all the wants, or null. With `random`, any of them will do, and not only the first. */
  pick(wants: Want[], random?: () => number): string[] | null {
    if (this.forgotten?.unheard) return null;
    const picked = new Set<string>();
    for (const want of wants) {
      const own = this.candidatesOf(want);
      // As on Jenkins, what an earlier want has picked counts towards a later label too, and comes first.
      const all = 'label' in want && picked.size > 0 ? [...own.filter((name) => picked.has(name)), ...own] : own;
      const free = all.filter((name) => this.isFree(name));
      const quantity = want.quantity || all.length;
      if (quantity === 0 || free.length < quantity) return null;
      for (let count = 0; count < quantity; count++)
        picked.add(free.splice(random ? Math.floor(random() * free.length) : 0, 1)[0] as string);
    }
    return [...picked];
  }

  take(names: string[], holder: Holder): void {
    for (const name of names) this.holders.set(name, holder);
  }

  /** Frees what the build's running attempt holds. */
  release(buildId: number): void {
    for (const [name, holder] of this.holders)
      if (holder.buildId === buildId && !holder.unknownOn) this.holders.delete(name);
  }

  /** Why the wants can't be met now, or null if they can. */
  obstacleTo(wants: Want[]): LockWait | null {
    if (this.pick(wants)) return null;
    if (this.forgotten?.unheard)
      return {
        reason: 'lock_stuck',
        message:
          `the database was restored, and ${quoted(this.forgotten.unheard)} has yet to show which locks its builds hold. ` +
          'If that controller is down, bring it back or remove it',
      };
    const obstacles = wants.flatMap((want) => (this.pick([want]) ? [] : this.obstacleToOne(want)));
    return obstacles.find(({ reason }) => reason !== 'awaiting_lock') ?? obstacles[0] ?? null;
  }

  /** Who keeps the name from builds, other than a claim. */
  reservationOf(name: string): string | undefined {
    const holder = this.forgotten?.holderOf(name);
    return holder ? `${holder}, which took it in the time that a restore has lost` : this.reservations.get(name);
  }

  private isFree(name: string): boolean {
    return !this.holders.has(name) && !this.reservationOf(name);
  }

  private obstacleToOne(want: Want): LockWait {
    const names = this.candidatesOf(want);
    const quantity = want.quantity || Math.max(1, names.length);
    const labelled = 'label' in want ? ` with the label ${quoted(want.label)}` : '';
    const needs = `it needs ${counted(quantity, 'resource')}${labelled}`;
    if (names.length < quantity) {
      const cure = labelled ? 'Define more with "jsched resources save"' : 'Lower the number in the job';
      return {
        reason: 'no_resource',
        message: `${needs}, and there ${names.length === 1 ? 'is' : 'are'} ${names.length}. ${cure}`,
      };
    }
    const begin = labelled || names.length > 1 ? `${needs}, and ` : 'the lock ';
    const stuck = names.filter((name) => this.holders.get(name)?.unknownOn);
    const [name] = stuck;
    if (name === undefined || names.length - stuck.length >= quantity) {
      const taken = names.filter((it) => !this.isFree(it));
      return {
        reason: 'awaiting_lock',
        message:
          begin +
          listed(
            taken.map((it) => this.describe(it)),
            3,
          ),
      };
    }
    const controller = quoted(this.holders.get(name)?.unknownOn ?? '');
    return {
      reason: 'lock_stuck',
      message:
        `${begin}${this.describe(name)}, which may still run on ${controller}. Bring that controller back or remove it; ` +
        `or, if you know that the build has ended there, run: jsched locks free ${shellWord(name)}`,
    };
  }

  private describe(name: string): string {
    const holder = this.holders.get(name);
    return holder
      ? `${quoted(name)} is ${holder.isNext ? 'kept for' : 'held by'} build ${holder.buildId} of ${quoted(holder.job)}`
      : `${quoted(name)} is reserved by ${oneLine(this.reservationOf(name) ?? '', 300)}`;
  }
}

/** People paste the command, and a build chooses the name. */
const shellWord = (text: string) => (/^\w[\w./-]*$/.test(text) ? text : `-- '${text.replaceAll("'", `'\\''`)}'`);
