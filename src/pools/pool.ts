import { laidOver } from '../fleet/capabilities';
import { Controller } from '../fleet/controller.entity';
import { etagOf } from '../gateway/http/precondition';
import type { PoolSpec, STANDINGS } from './pools.dto';

/** What a pod of the present template turned out to have. */
export type Learned = Pick<Controller, 'executors' | 'plugins' | 'inventory' | 'reported'>;

export interface PodRow {
  name: string;
  pool: string;
  controller: string;
  revision: string;
  /** Set once Kubernetes is known to have it. */
  uid: string | null;
  /** What Kubernetes says is in its way, and why its hook was last turned away. */
  note: string | null;
  refusal: string | null;
  createdAt: Date;
  /** When its controller was first up. */
  readyAt: Date | null;
}

export interface Member extends PodRow {
  joined?: Controller;
  builds: number;
  /** Builds whose artifacts have yet to be copied from it. */
  copies: number;
  /** Builds with artifacts that are past the store's limits or could not be copied. None if its pool accepts their loss. */
  unstoredCopies: number;
}

export interface Pool extends PoolSpec {
  name: string;
  /** Equal for as long as its pods would be made alike. */
  revision: string;
  learned: Learned | null;
  closing: boolean;
  /** Failures to start a pod in a row, and the last one. */
  strikes: number;
  failure: string | null;
  failedAt: Date | null;
  /** Why Kubernetes can't be asked. */
  outage: string | null;
  createdAt: Date;
  members: Member[];
  sharing: Controller['sharing'];
}

export type Standing = (typeof STANDINGS)[number];

/** Why a pool drains a controller, as waiting builds show it. */
export const DRAINS = {
  idle: 'its pool has no need of it',
  surplus: 'its pool is above its greatest size',
  outdated: 'its pool has a newer template',
  unfit: "it can't take builds, so its pool gives it up",
};

export const drainerOf = ({ pool }: PodRow): string => `pool ${pool}`;

export const isBusy = ({ builds, copies, unstoredCopies, joined }: Member): boolean =>
  builds + copies + unstoredCopies + (joined?.otherLoad ?? 0) > 0;

/** One that has only just missed a poll still counts as in service. */
export function standingOf(member: Member): Standing {
  const { joined, readyAt } = member;
  if (joined?.gone || (readyAt && !joined)) return 'leaving';
  if (joined?.drain?.by === drainerOf(member)) return 'draining';
  if (!joined || !readyAt) return 'starting';
  if (joined.state === 'down' || joined.drained || joined.paused || joined.diskFull) return 'unavailable';
  return isBusy(member) ? 'busy' : 'idle';
}

export const membersThat = ({ members }: Pool, ...standings: Standing[]): Member[] =>
  members.filter((member) => standings.includes(standingOf(member)));

export const mostOf = ({ closing, max }: Pool): number => (closing ? 0 : max);

/** A pod that Kubernetes is taking away doesn't count: on a dead node that can last for ever. */
export const roomIn = (pool: Pool): number => mostOf(pool) - pool.members.length + membersThat(pool, 'leaving').length;

const LONGEST_BACKOFF = 60;

export const retryAtOf = ({ strikes, failedAt }: Pool, backoffMs: number): Date | null =>
  failedAt && strikes > 0
    ? new Date(failedAt.getTime() + backoffMs * Math.min(2 ** (strikes - 1), LONGEST_BACKOFF))
    : null;

/** A controller as the pool's next pod would be. */
export function prospectOf({ name, capabilities, tenants, sharing, executors, learned }: Pool, id = 0): Controller {
  return Object.assign(new Controller(), {
    id,
    name: `the pool ${name}`,
    url: '',
    pool: name,
    tenants,
    sharing,
    capabilities: laidOver(capabilities, learned?.reported ?? null),
    executors: learned?.executors ?? executors,
    plugins: learned?.plugins ?? null,
    inventory: learned?.inventory ?? null,
    state: 'up',
    version: '',
    approved: true,
    drained: false,
    paused: null,
    otherLoad: 0,
    reservation: null,
    holds: [],
  } satisfies Partial<Controller>);
}

/** Of all that a save sets. `closing` counts, as a save takes a deletion back. */
export function poolEtag(pool: Omit<PoolSpec, 'template'> & { template: object | null; closing: boolean }): string {
  const { template, capabilities, tenants, acceptArtifactLoss, closing } = pool;
  const sizes = [pool.executors, pool.min, pool.spare, pool.max, pool.idleTimeout, pool.startTimeout];
  return etagOf(template, capabilities, tenants, sizes, acceptArtifactLoss, closing);
}

/** What keeps the pool from starting pods, in words that follow its name. */
export function problemOf({ outage, failure }: Pool): string | null {
  if (outage) return `can't use Kubernetes: ${outage}`;
  return failure && `failed to start a pod, as ${failure}`;
}
