import type { Sql } from '../../platform/database/sql';
import type { Controller } from './controller.entity';

/** A controller that a pool could add. */
export interface PotentialController {
  pool: string;
  /** As it would be, up and idle. It is not in the fleet, and its id is 0. */
  controller: Controller;
  /** Whether one is on its way, or the pool may start one now. */
  coming: boolean;
  /** What keeps the pool from starting one, in words that follow its name. */
  obstacle: string | null;
}

/** What a pod's controller joins as. */
export type PodRegistration = Pick<Controller, 'name' | 'pool' | 'pod' | 'stated' | 'tenants'> & {
  /** Its pool has been given another template, or other capabilities or tenants, since the pod was made. */
  outdated: boolean;
};

/** Where new controllers come from. A later module fills it, and its answers are awaited, so events would not do. */
export interface ControllerProvisioner {
  potentialControllers(): Promise<PotentialController[]>;
  registrationOf(pod: string, sql?: Sql): Promise<PodRegistration | undefined>;
  /** Keeps why the pod's hook was turned away, for when it is reported as never ready. */
  recordRefusal(pod: string, cause: string): Promise<void>;
}

export const NO_NURSERY: ControllerProvisioner = {
  potentialControllers: () => Promise.resolve([]),
  registrationOf: () => Promise.resolve(undefined),
  recordRefusal: () => Promise.resolve(),
};
