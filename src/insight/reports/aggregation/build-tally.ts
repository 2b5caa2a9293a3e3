import { type BuildFact, STATUS_CODES } from '../facts/fact-format';
import type { ReportInput } from '../report-input';
import { Distribution } from './distribution';
import { ReportTable } from './report-table';

/** Counts builds by their status, and collects their durations and waiting times. */
export class BuildTally {
  builds = 0;
  readonly durations = new Distribution();
  readonly waits = new Distribution();
  private readonly byStatus = Object.values(STATUS_CODES).map(() => 0);

  static sumOf(rows: { cell: BuildTally }[]): BuildTally {
    const total = new BuildTally();
    for (const { cell } of rows) {
      total.builds += cell.builds;
      total.durations.merge(cell.durations);
      total.waits.merge(cell.waits);
      cell.byStatus.forEach((count, status) => ((total.byStatus[status] as number) += count));
    }
    return total;
  }

  /** An abort says nothing about a job, so success and failure rates leave aborted builds out. */
  get notAborted(): number {
    return this.builds - this.count('aborted');
  }

  count(status: keyof typeof STATUS_CODES): number {
    return this.byStatus[STATUS_CODES[status]] as number;
  }

  add(status: number): void {
    this.builds++;
    (this.byStatus[status] as number)++;
  }
}

/** Sorts the builds into a report's rows. Times cost more than counts, so a report says which times it needs. */
export async function tallyBuilds(
  { facts, scope, periods, grouping }: ReportInput<BuildFact>,
  { durations = false, waits = false } = {},
): Promise<ReportTable<BuildTally>> {
  const table = new ReportTable(scope, periods, grouping, () => new BuildTally());
  await facts.forEach(({ endedAt, jobId, controller, requirement, status, durationMs, waitMs }) => {
    const cell = table.cellOf(periods.indexOf(endedAt), jobId, controller, requirement);
    cell?.add(status);
    if (durations && durationMs >= 0) cell?.durations.add(durationMs);
    if (waits) cell?.waits.add(waitMs);
  });
  return table;
}
