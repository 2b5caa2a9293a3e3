import { Distribution } from './distribution';
import { type BuildFact, CODES } from './facts';
import type { Question } from './question';
import { Table } from './table';

/** What became of some builds. */
export class Outcomes {
  builds = 0;
  readonly durations = new Distribution();
  readonly waits = new Distribution();
  private readonly byStatus = Object.values(CODES).map(() => 0);

  static of(rows: { cell: Outcomes }[]): Outcomes {
    const total = new Outcomes();
    for (const { cell } of rows) {
      total.builds += cell.builds;
      total.durations.merge(cell.durations);
      total.waits.merge(cell.waits);
      cell.byStatus.forEach((count, status) => ((total.byStatus[status] as number) += count));
    }
    return total;
  }

  /** An abort says nothing about a job, so rates leave it out. */
  get judged(): number {
    return this.builds - this.count('aborted');
  }

  count(status: keyof typeof CODES): number {
    return this.byStatus[CODES[status]] as number;
  }

  add(status: number): void {
    this.builds++;
    (this.byStatus[status] as number)++;
  }
}

/** Times cost more than counts, so a report says which it needs. */
export async function tabulate(
  { facts, scope, periods, grouping }: Question<BuildFact>,
  { durations = false, waits = false } = {},
): Promise<Table<Outcomes>> {
  const table = new Table(scope, periods, grouping, () => new Outcomes());
  await facts.each(({ endedAt, jobId, controller, requirement, status, durationMs, waitMs }) => {
    const cell = table.cellOf(periods.indexOf(endedAt), jobId, controller, requirement);
    cell?.add(status);
    if (durations && durationMs >= 0) cell?.durations.add(durationMs);
    if (waits) cell?.waits.add(waitMs);
  });
  return table;
}
