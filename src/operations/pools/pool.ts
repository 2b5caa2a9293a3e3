import { mergeCapabilities } from '../../fleet/capabilities/capabilities';
import { EXPECTED_NODES } from '../../fleet/controllers/controller-nodes';
import { Controller } from '../../fleet/controllers/controller.entity';
import { etagOf } from '../../gateway/http/precondition';
import type { Pod } from './pod.entity';
import type { Pool } from './pool.entity';
import type { POD_STATES, PoolSpec } from './pools.dto';

/** What a pod of the present template turned out to have. */
export type LearnedTraits = Pick<Controller, 'executors' | 'plugins' | 'inventory' | 'reported'>;

/** A pod, with its controller and the work that keeps it in its pool. */
export interface PoolMember extends Pod {
  /** The pod's controller, once it has joined the fleet. */
  joined?: Controller;
  /** Its open attempts. */
  builds: number;
  /** Builds whose artifacts have yet to be transferred to the store. */
  pendingTransfers: number;
  /** Builds with artifacts that are over the store's limits or failed to transfer. 0 if the pool accepts their loss. */
  incompleteTransfers: number;
}

/** A pool as `PoolReader` gives it: its row, its spec and its pods. */
export interface PoolState extends Omit<Pool, 'spec'>, PoolSpec {
  members: PoolMember[];
  /** The tenants that share controllers. */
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

export type PodDrainCause = keyof typeof DRAIN_REASONS;

/** Who a drain is recorded as being by, when the pod's pool made it. */
export const drainerOf = ({ pool }: Pod): string => `pool ${pool}`;

export const isBusyPod = ({ builds, pendingTransfers, incompleteTransfers, joined }: PoolMember): boolean =>
  builds + pendingTransfers + incompleteTransfers + (joined?.otherLoad ?? 0) > 0;

/** A controller that has only just missed a poll still counts as in service. */
export function podStateOf(member: PoolMember): PodState {
  const { joined, readyAt } = member;
  if (joined?.gone || (readyAt && !joined)) return 'leaving';
  if (joined?.drain?.by === drainerOf(member)) return 'draining';
  if (!joined || !readyAt) return 'starting';
  if (joined.state === 'down' || joined.drained || joined.paused || joined.diskFull) return 'unavailable';
  return isBusyPod(member) ? 'busy' : 'idle';
}

export const membersInState = ({ members }: PoolState, ...states: PodState[]): PoolMember[] =>
  members.filter((member) => states.includes(podStateOf(member)));

export const maxPodsOf = ({ closing, max }: PoolState): number => (closing ? 0 : max);

/** How many more pods the pool may have. A pod that is leaving doesn't count, as on a dead node it may never finish. */
export const freePlacesIn = (pool: PoolState): number =>
  maxPodsOf(pool) - pool.members.length + membersInState(pool, 'leaving').length;

const MAX_BACKOFF_FACTOR = 60;

/** When the pool may start another pod after a failed start. The pause doubles with each failure. */
export const retryAtOf = ({ failedStarts, failedAt }: PoolState, backoffMs: number): Date | null =>
  failedAt && failedStarts > 0
    ? new Date(failedAt.getTime() + backoffMs * Math.min(2 ** (failedStarts - 1), MAX_BACKOFF_FACTOR))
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
    nodes: EXPECTED_NODES,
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

/** Covers all that a save sets. `closing` counts, as a save takes a deletion back. */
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
