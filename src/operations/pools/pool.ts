import { mergeCapabilities } from '../../fleet/capabilities/capabilities';
import { Controller } from '../../fleet/controllers/controller.entity';
import { etagOf } from '../../gateway/http/precondition';
import type { PoolSpec, POD_STATES } from './pools.dto';

/** What a pod of the present template turned out to have. */
export type LearnedTraits = Pick<Controller, 'executors' | 'plugins' | 'inventory' | 'reported'>;

export interface Pod {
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

export interface PoolMember extends Pod {
  joined?: Controller;
  builds: number;
  /** Builds whose artifacts have yet to be copied from it. */
  pendingTransfers: number;
  /** Builds with artifacts that are past the store's limits or could not be copied. None if its pool accepts their loss. */
  incompleteTransfers: number;
}

export interface PoolState extends PoolSpec {
  name: string;
  /** Equal for as long as its pods would be made alike. */
  revision: string;
  learned: LearnedTraits | null;
  closing: boolean;
  /** Failures to start a pod in a row, and the last one. */
  strikes: number;
  failure: string | null;
  failedAt: Date | null;
  /** Why Kubernetes can't be asked. */
  outage: string | null;
  createdAt: Date;
  members: PoolMember[];
  sharing: Controller['sharing'];
}

export type PodState = (typeof POD_STATES)[number];

/** Why a pool drains a controller, as waiting builds show it. */
export const DRAIN_REASONS = {
  idle: 'its pool has no need of it',
  surplus: 'its pool is above its greatest size',
  outdated: 'its pool has a newer template',
  unfit: "it can't take builds, so its pool gives it up",
};

export const drainerOf = ({ pool }: Pod): string => `pool ${pool}`;

export const isBusyPod = ({
  builds,
  pendingTransfers: copies,
  incompleteTransfers: unstoredCopies,
  joined,
}: PoolMember): boolean => builds + copies + unstoredCopies + (joined?.otherLoad ?? 0) > 0;

/** One that has only just missed a poll still counts as in service. */
export function podStateOf(member: PoolMember): PodState {
  const { joined, readyAt } = member;
  if (joined?.gone || (readyAt && !joined)) return 'leaving';
  if (joined?.drain?.by === drainerOf(member)) return 'draining';
  if (!joined || !readyAt) return 'starting';
  if (joined.state === 'down' || joined.drained || joined.paused || joined.diskFull) return 'unavailable';
  return isBusyPod(member) ? 'busy' : 'idle';
}

export const membersInState = ({ members }: PoolState, ...standings: PodState[]): PoolMember[] =>
  members.filter((member) => standings.includes(podStateOf(member)));

export const maxPodsOf = ({ closing, max }: PoolState): number => (closing ? 0 : max);

/** A pod that Kubernetes is taking away doesn't count: on a dead node that can last for ever. */
export const freePlacesIn = (pool: PoolState): number =>
  maxPodsOf(pool) - pool.members.length + membersInState(pool, 'leaving').length;

const MAX_BACKOFF_FACTOR = 60;

export const retryAtOf = ({ strikes, failedAt }: PoolState, backoffMs: number): Date | null =>
  failedAt && strikes > 0
    ? new Date(failedAt.getTime() + backoffMs * Math.min(2 ** (strikes - 1), MAX_BACKOFF_FACTOR))
    : null;

/** A controller as the pool's next pod would be. */
export function prospectiveControllerOf(
  { name, capabilities, tenants, sharing, executors, learned }: PoolState,
  id = 0,
): Controller {
  return Object.assign(new Controller(), {
    id,
    name: `the pool ${name}`,
    url: '',
    pool: name,
    tenants,
    sharing,
    capabilities: mergeCapabilities(capabilities, learned?.reported ?? null),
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
    backoffs: [],
  } satisfies Partial<Controller>);
}

/** Of all that a save sets. `closing` counts, as a save takes a deletion back. */
export function poolEtag(pool: Omit<PoolSpec, 'template'> & { template: object | null; closing: boolean }): string {
  const { template, capabilities, tenants, acceptArtifactLoss, closing } = pool;
  const sizes = [pool.executors, pool.min, pool.spare, pool.max, pool.idleTimeout, pool.startTimeout];
  return etagOf(template, capabilities, tenants, sizes, acceptArtifactLoss, closing);
}

/** What keeps the pool from starting pods, in words that follow its name. */
export function poolProblemOf({ outage, failure }: PoolState): string | null {
  if (outage) return `can't use Kubernetes: ${outage}`;
  return failure && `failed to start a pod, as ${failure}`;
}
