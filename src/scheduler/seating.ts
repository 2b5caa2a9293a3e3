import { groupOf } from './gates/group';
import { isLong } from './locks';
import { type Demand, type Occupant, type Seat, slotsOf } from './placement';
import { bestOf, type Choice } from './policy';
import type { Scene } from './scene';
import { warm } from './scores/warm';
import { homeOf, isWarm, workspaceOn } from './warmth';

export interface Placement {
  demand: Demand;
  seat: Seat;
  occupant: Occupant;
  warm: boolean;
  /** Why it went there. */
  words: string;
}

function meritsOf({ seat, merits }: Choice, rivals: number, demand: Demand, scene: Scene): string[] {
  if (demand.policy.affinity === 'stick' && homeOf(demand, scene) === seat) return ['is where the job sticks'];
  if (seat.reservation?.buildId === demand.head.id) return [`had gathered ${slotsOf(demand)} slots for it`];
  if (merits.length > 0) return merits.map(({ words }) => words);
  if (rivals > 0) return [`was the first of ${rivals + 1} equal controllers`];
  return ['was the only controller that could take it', ...(isWarm(seat, demand) ? [warm.words] : [])];
}

/** Seats the build on the best of the willing. `aged` says that its wait gave it the turn. */
export function seatOn(willing: Seat[], demand: Demand, scene: Scene, aged: boolean): Placement | undefined {
  const choice = bestOf(willing, demand, scene);
  if (!choice) return undefined;
  const { seat } = choice;
  const { head, job, version, tenant, priority, record } = demand;
  const locks = isLong(demand) && scene.locks.allows(seat);
  const words = [
    `${seat.controller.name} ${meritsOf(choice, willing.length - 1, demand, scene).join(' and ')}`,
    ...(locks ? ['the build is long, so it locks the controller'] : []),
    ...(isLong(demand) && !locks ? ["the build is long, but a lock would take more than the fleet's lockShare"] : []),
    ...(aged ? ['it had waited long enough to go before a higher priority'] : []),
  ].join('; ');
  const occupant: Occupant = {
    buildId: head.id,
    controllerId: seat.controller.id,
    tenant,
    priority,
    slots: slotsOf(demand),
    placedAt: scene.now,
    jobId: job.id,
    job: job.name,
    versionId: version.id,
    workspace: workspaceOn(seat, demand),
    group: groupOf(demand),
    locks,
    starting: true,
    readsCopy: true,
    meanMs: record.meanMs,
  };
  const placement = { demand, seat, occupant, warm: isWarm(seat, demand), words };
  scene.add(occupant);
  return placement;
}
