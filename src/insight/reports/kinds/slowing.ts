import { Distribution } from '../aggregation/distribution';
import { medianOf, ratioOf } from '../aggregation/figures';
import { ReportTable } from '../aggregation/report-table';
import { type BuildFact, STATUS_CODES } from '../facts/fact-format';
import type { ReportInput } from '../report-input';
import type { Figures, ReportRows } from '../reports.dto';

/** With fewer builds in a half, or a smaller change, a slowdown may be chance. */
const MIN_BUILDS = 5;
const MIN_SLOWDOWN = 1.1;
const MIN_SECONDS = 1;

const newHalves = () => ({ first: Infinity, last: -Infinity, earlier: new Distribution(), later: new Distribution() });
type Halves = ReturnType<typeof newHalves>;

function figuresOf({ earlier, later }: Halves): Figures<'slowing'> {
  const [earlierMedianSeconds, laterMedianSeconds] = [medianOf(earlier), medianOf(later)];
  return {
    builds: earlier.count + later.count,
    earlierMedianSeconds,
    laterMedianSeconds,
    slowdown: laterMedianSeconds === null ? null : ratioOf(laterMedianSeconds, earlierMedianSeconds ?? 0),
    approximate: earlier.approximate || later.approximate,
  };
}

/**
 * The report of jobs that are getting slower. It compares the two halves of the time from each job's first success to
 * its last, so that it also covers a job that is younger than the window.
 */
export async function slowing(input: ReportInput<BuildFact>): Promise<ReportRows<Figures<'slowing'>>> {
  const { facts, scope, periods, grouping } = input;
  const table = new ReportTable(scope, periods, grouping, newHalves);
  const cellOf = ({ endedAt, jobId, controller, status, durationMs }: BuildFact) =>
    status === STATUS_CODES.succeeded && durationMs >= 0
      ? table.cellOf(periods.indexOf(endedAt), jobId, controller)
      : undefined;
  await facts.forEach((fact) => {
    const cell = cellOf(fact);
    if (!cell) return;
    cell.first = Math.min(cell.first, fact.endedAt);
    cell.last = Math.max(cell.last, fact.endedAt);
  });
  await facts.forEach((fact) => {
    const cell = cellOf(fact);
    if (cell) (2 * fact.endedAt <= cell.first + cell.last ? cell.earlier : cell.later).add(fact.durationMs);
  });

  const total = newHalves();
  const items = table.rows().flatMap(({ labels, cell }) => {
    total.earlier.merge(cell.earlier);
    total.later.merge(cell.later);
    if (Math.min(cell.earlier.count, cell.later.count) < MIN_BUILDS) return [];
    const row = { ...labels, ...figuresOf(cell) };
    const gain = Number(row.laterMedianSeconds) - Number(row.earlierMedianSeconds);
    return Number(row.slowdown) >= MIN_SLOWDOWN && gain >= MIN_SECONDS ? row : [];
  });
  return { total: figuresOf(total), items: items.sort((a, b) => Number(b.slowdown) - Number(a.slowdown)) };
}
