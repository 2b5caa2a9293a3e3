import { BuildTally, tallyBuilds } from '../aggregation/build-tally';
import { durationFigures, ratioOf, waitFigures } from '../aggregation/figures';
import type { ReportTable } from '../aggregation/report-table';
import type { BuildFact } from '../facts/fact-format';
import type { ReportInput } from '../report-input';
import type { Figures, ReportRows } from '../reports.dto';

// The reports that count builds: builds, times, slowest and failing.

type BuildReport<Name extends 'builds' | 'times' | 'slowest' | 'failing'> = (
  input: ReportInput<BuildFact>,
) => Promise<ReportRows<Figures<Name>>>;

function reportRowsOf<Row>(table: ReportTable<BuildTally>, figuresOf: (cell: BuildTally) => Row): ReportRows<Row> {
  const rows = table.rows();
  return {
    total: figuresOf(BuildTally.sumOf(rows)),
    items: rows.map(({ labels, cell }) => ({ ...labels, ...figuresOf(cell) })),
  };
}

export const builds: BuildReport<'builds'> = async (input) =>
  reportRowsOf(await tallyBuilds(input), (cell) => ({
    builds: cell.builds,
    succeeded: cell.count('succeeded'),
    unstable: cell.count('unstable'),
    failed: cell.count('failed'),
    aborted: cell.count('aborted'),
    lost: cell.count('lost'),
    expired: cell.count('expired'),
    error: cell.count('error'),
    successRate: ratioOf(cell.count('succeeded'), cell.notAborted),
  }));

export const times: BuildReport<'times'> = async (input) =>
  reportRowsOf(await tallyBuilds(input, { durations: true, waits: true }), (cell) => ({
    builds: cell.builds,
    ...durationFigures(cell.durations),
    ...waitFigures(cell.waits),
    approximate: cell.waits.approximate,
  }));

export const slowest: BuildReport<'slowest'> = async (input) => {
  const { total, items } = reportRowsOf(await tallyBuilds(input, { durations: true }), ({ durations }) => ({
    builds: durations.count,
    ...durationFigures(durations),
    approximate: durations.approximate,
  }));
  const timed = items.filter((row) => row.builds > 0);
  return { total, items: timed.sort((a, b) => Number(b.durationMedianSeconds) - Number(a.durationMedianSeconds)) };
};

export const failing: BuildReport<'failing'> = async (input) => {
  const { total, items } = reportRowsOf(await tallyBuilds(input), (cell) => {
    const failures = cell.notAborted - cell.count('succeeded');
    return { builds: cell.builds, failures, failureRate: ratioOf(failures, cell.notAborted) };
  });
  const failed = items.filter(({ failures }) => failures > 0);
  return {
    total,
    items: failed.sort((a, b) => b.failures - a.failures || Number(b.failureRate) - Number(a.failureRate)),
  };
};
