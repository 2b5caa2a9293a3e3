import type { Periods } from './aggregation/periods';
import type { Grouping } from './aggregation/report-table';
import type { Fact } from './facts/fact-format';
import type { FactSnapshot } from './facts/fact-reader';
import type { ReportScope } from './scope-resolver';

/** Everything that a report is computed from. */
export interface ReportInput<Kind extends Fact> {
  facts: FactSnapshot<Kind>;
  scope: ReportScope;
  periods: Periods;
  grouping: Grouping;
  now: number;
}
