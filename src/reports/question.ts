import type { Fact } from './facts';
import type { Facts } from './ledger';
import type { Periods } from './periods';
import type { Scope } from './scope';
import type { Grouping } from './table';

/** All that a report is worked out from. */
export interface Question<Kind extends Fact> {
  facts: Facts<Kind>;
  scope: Scope;
  periods: Periods;
  grouping: Grouping;
  now: number;
}
