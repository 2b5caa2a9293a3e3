import type { AttemptStatus } from '../../builds/lifecycle/status';
import type { Controller } from '../../fleet/controllers/controller.entity';
import type { LockClaim } from './lock-claim.entity';

/** A claim with its build and attempt, and the names that it holds. */
export interface Claim extends LockClaim {
  names: string[];
  buildId: number;
  job: string;
  number: number;
  marker: string;
  attemptStatus: AttemptStatus;
  controllerId: number;
  controller: string;
  /** Null if the controller was removed. */
  controllerState: Controller['state'] | null;
}

type Fate = Pick<Claim, 'attemptStatus' | 'controllerState'>;

export const isAttemptOpen = ({ attemptStatus }: Fate): boolean => ['starting', 'running'].includes(attemptStatus);

/** Whether nobody knows if its execution still runs. */
export const isFateUnknown = ({ attemptStatus, controllerState }: Fate): boolean =>
  attemptStatus === 'lost' || controllerState === 'down';

export const isUndecided = ({ state }: Claim): boolean => state === 'asked' || state === 'waiting';

/** A claim that is silent, or whose controller is down, is passed over. It has its old place if it comes back. */
export const isInLine = (claim: Claim): boolean =>
  isUndecided(claim) && !claim.silent && isAttemptOpen(claim) && !isFateUnknown(claim);
