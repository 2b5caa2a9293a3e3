import type { Sql } from '../../platform/database/sql';
import type { Controller } from './controller.entity';

/** A controller that a pool could add. */
export interface PotentialController {
  pool: string;
  /** The controller as it would be, up and idle. It is not in the fleet, and its id is 0. */
  controller: Controller;
  /** Whether a pod is starting, or the pool may start one now. */
  coming: boolean;
  /** What keeps the pool from starting a pod, in words that follow the pool's name. */
  obstacle: string | null;
}

/** The name, capabilities and tenants with which a pod's controller joins the fleet. */
export type PodRegistration = Pick<Controller, 'name' | 'pool' | 'pod' | 'stated' | 'tenants'> & {
  /** The pool has been given another template, or other capabilities or tenants, since the pod was made. */
  outdated: boolean;
};

/** The source of new controllers. `PoolProvisioner` in operations/pools implements it. */
export abstract class ControllerProvisioner {
  abstract potentialControllers(): Promise<PotentialController[]>;
  /** Undefined if the pod has left its pool. */
  abstract registrationOf(pod: string, sql?: Sql): Promise<PodRegistration | undefined>;
  /** Stores why the pod's hook was refused, for when the pod is reported as never ready. */
  abstract recordRefusal(pod: string, cause: string): Promise<void>;
}
