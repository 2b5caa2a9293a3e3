import type { Fact } from './facts';
import type { FactSnapshot } from './ledger';
import type { Periods } from './periods';
import type { ReportScope } from './scope';
import type { Grouping } from './table';

/** All that a report is worked out from. */
export interface ReportInput<Kind extends Fact> {
  facts: FactSnapshot<Kind>;
  scope: ReportScope;
  periods: Periods;
  grouping: Grouping;
  now: number;
}
