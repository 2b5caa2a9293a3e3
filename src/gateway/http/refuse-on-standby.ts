import type { Standby } from '../../platform/leadership/standby';
import { Problem } from './problem';

/** For a request that would change something outside the database. */
export function refuseOnStandby({ reason }: Standby): void {
  if (reason)
    throw new Problem(
      409,
      'standby',
      `The scheduler is on standby, and changes nothing outside its database: ${reason}.`,
    );
}
