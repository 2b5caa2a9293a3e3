import { ratioOf, secondsOf } from '../aggregation/figures';
import { ReportTable, type RowPosition } from '../aggregation/report-table';
import type { ControllerSpan } from '../facts/controller-span.entity';
import { type AttemptFact, STATUS_CODES } from '../facts/fact-format';
import type { ReportInput } from '../report-input';
import type { Figures, ReportRows } from '../reports.dto';

// The reports that set attempts against the fleet's capacity: utilisation and reliability.

const newUsage = () => ({ busyMs: 0, attempts: 0, reruns: 0, losses: 0, moves: 0, warmHits: 0 });
const newCapacity = () => ({ slotMs: 0, downMs: 0, outages: 0 });
type Usage = ReturnType<typeof newUsage>;
type Capacity = ReturnType<typeof newCapacity>;

function sumOf<Sums extends Record<string, number>>(rows: { cell: Sums }[], sums: Sums): Sums {
  for (const { cell } of rows) for (const name in cell) (sums[name] as number) += cell[name] as number;
  return sums;
}

/** Joins what attempts used with the controllers' capacity, which belongs to no tenant or job. */
function reportRowsOf<Row>(
  { scope, periods, grouping, now }: ReportInput<AttemptFact>,
  used: ReportTable<Usage>,
  spans: ControllerSpan[],
  figuresOf: (usage: Usage, capacity: Capacity, ofOwner: boolean) => Row,
): ReportRows<Row> {
  const ofFleet = grouping.filter((dimension) => dimension === 'controller');
  const available = new ReportTable(scope, periods, ofFleet, newCapacity);
  for (const { controller, slots, down, since, until } of spans) {
    periods.split(since.getTime(), until?.getTime() ?? now, (period, ms) => {
      const cell = available.cellAt(period, 0, controller);
      if (!cell) return;
      cell.slotMs += slots * ms;
      if (down) cell.downMs += ms;
      // A controller that did nothing has a row too.
      if (!used.byOwner) used.cellAt(period, 0, controller);
    });
    const began = down ? available.cellAt(periods.indexOf(since.getTime()), 0, controller) : undefined;
    if (began) began.outages++;
  }
  const rows = used.rows();
  const total = figuresOf(sumOf(rows, newUsage()), sumOf(available.rows(), newCapacity()), false);
  const capacityAt = ({ period, controller }: RowPosition) =>
    available.cellAt(period, 0, scope.controller ?? controller) ?? newCapacity();
  return {
    total,
    items: rows.map((row) => ({ ...row.labels, ...figuresOf(row.cell, capacityAt(row), used.byOwner) })),
  };
}

export async function utilisation(
  input: ReportInput<AttemptFact>,
  spans: ControllerSpan[],
): Promise<ReportRows<Figures<'utilisation'>>> {
  const { facts, scope, periods, grouping } = input;
  const table = new ReportTable(scope, periods, grouping, newUsage);
  await facts.forEach(({ endedAt, occupiedMs, jobId, controller, slots }) =>
    periods.split(endedAt - occupiedMs, endedAt, (period, ms) => {
      const cell = table.cellOf(period, jobId, controller);
      if (cell) cell.busyMs += slots * ms;
    }),
  );
  return reportRowsOf(input, table, spans, ({ busyMs }, { slotMs }) => ({
    busySlotSeconds: secondsOf(busyMs),
    availableSlotSeconds: secondsOf(slotMs),
    // A build that may not be rerun keeps its slots while its controller is down.
    utilisation: ratioOf(Math.min(busyMs, slotMs), slotMs),
  }));
}

export async function reliability(
  input: ReportInput<AttemptFact>,
  spans: ControllerSpan[],
): Promise<ReportRows<Figures<'reliability'>>> {
  const { facts, scope, periods, grouping } = input;
  const table = new ReportTable(scope, periods, grouping, newUsage);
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
  return reportRowsOf(input, table, spans, ({ attempts, reruns, losses, moves, warmHits }, capacity, ofOwner) => ({
    attempts,
    reruns,
    losses,
    moves,
    warmHits,
    warmRate: ratioOf(warmHits, attempts),
    outages: ofOwner ? null : capacity.outages,
    downSeconds: ofOwner ? null : secondsOf(capacity.downMs),
  }));
}
