import { ratioOf, secondsOf } from '../aggregation/figures';
import { ReportTable, type RowPosition } from '../aggregation/report-table';
import type { ControllerSpan } from '../facts/controller-span.entity';
import { type AttemptFact, STATUS_CODES } from '../facts/fact-format';
import type { ReportInput } from '../report-input';
import type { Figures, ReportRows } from '../reports.dto';

const newUse = () => ({ busyMs: 0, attempts: 0, reruns: 0, losses: 0, moves: 0, warmHits: 0 });
const newSupply = () => ({ slotMs: 0, downMs: 0, outages: 0 });
type Use = ReturnType<typeof newUse>;
type Supply = ReturnType<typeof newSupply>;

function sumOf<Sums extends Record<string, number>>(rows: { cell: Sums }[], sums: Sums): Sums {
  for (const { cell } of rows) for (const name in cell) (sums[name] as number) += cell[name] as number;
  return sums;
}

/** Sets what attempts used beside what the controllers had, which is no tenant's or job's. */
function findingsOf<Row>(
  { scope, periods, grouping, now }: ReportInput<AttemptFact>,
  used: ReportTable<Use>,
  spans: ControllerSpan[],
  figuresOf: (use: Use, supply: Supply, ofOwner: boolean) => Row,
): ReportRows<Row> {
  const ofFleet = grouping.filter((dimension) => dimension === 'controller');
  const supplied = new ReportTable(scope, periods, ofFleet, newSupply);
  for (const { controller, slots, down, since, until } of spans) {
    periods.split(since.getTime(), until?.getTime() ?? now, (period, ms) => {
      const cell = supplied.cellAt(period, 0, controller);
      if (!cell) return;
      cell.slotMs += slots * ms;
      if (down) cell.downMs += ms;
      // A controller that did nothing has a row too.
      if (!used.byOwner) used.cellAt(period, 0, controller);
    });
    const began = down ? supplied.cellAt(periods.indexOf(since.getTime()), 0, controller) : undefined;
    if (began) began.outages++;
  }
  const rows = used.rows();
  const total = figuresOf(sumOf(rows, newUse()), sumOf(supplied.rows(), newSupply()), false);
  const supplyAt = ({ period, controller }: RowPosition) =>
    supplied.cellAt(period, 0, scope.controller ?? controller) ?? newSupply();
  return { total, items: rows.map((row) => ({ ...row.place, ...figuresOf(row.cell, supplyAt(row), used.byOwner) })) };
}

export async function utilisation(
  question: ReportInput<AttemptFact>,
  spans: ControllerSpan[],
): Promise<ReportRows<Figures<'utilisation'>>> {
  const { facts, scope, periods, grouping } = question;
  const table = new ReportTable(scope, periods, grouping, newUse);
  await facts.forEach(({ endedAt, occupiedMs, jobId, controller, slots }) =>
    periods.split(endedAt - occupiedMs, endedAt, (period, ms) => {
      const cell = table.cellOf(period, jobId, controller);
      if (cell) cell.busyMs += slots * ms;
    }),
  );
  return findingsOf(question, table, spans, ({ busyMs }, { slotMs }) => ({
    busySlotSeconds: secondsOf(busyMs),
    availableSlotSeconds: secondsOf(slotMs),
    // A build that may not be rerun keeps its slots while its controller is down.
    utilisation: ratioOf(Math.min(busyMs, slotMs), slotMs),
  }));
}

export async function reliability(
  question: ReportInput<AttemptFact>,
  spans: ControllerSpan[],
): Promise<ReportRows<Figures<'reliability'>>> {
  const { facts, scope, periods, grouping } = question;
  const table = new ReportTable(scope, periods, grouping, newUse);
  await facts.forEach(({ endedAt, jobId, controller, status, ran, warm, rerun }) => {
    const moved = status === STATUS_CODES.moved;
    const cell = ran || rerun || moved ? table.cellOf(periods.indexOf(endedAt), jobId, controller) : undefined;
    if (!cell) return;
    if (ran) cell.attempts++;
    if (ran && warm) cell.warmHits++;
    if (rerun) cell.reruns++;
    if (moved) cell.moves++;
    if (status === STATUS_CODES.lost) cell.losses++;
  });
  return findingsOf(question, table, spans, ({ attempts, reruns, losses, moves, warmHits }, supply, ofOwner) => ({
    attempts,
    reruns,
    losses,
    moves,
    warmHits,
    warmRate: ratioOf(warmHits, attempts),
    outages: ofOwner ? null : supply.outages,
    downSeconds: ofOwner ? null : secondsOf(supply.downMs),
  }));
}
