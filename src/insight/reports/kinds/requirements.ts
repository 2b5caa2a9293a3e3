import { meetsAllNeeds } from '../../../fleet/capabilities/needs';
import { type Controller, servesTenant } from '../../../fleet/controllers/controller.entity';
import { BuildTally, tallyBuilds } from '../aggregation/build-tally';
import { secondsOf, waitFigures } from '../aggregation/figures';
import { type BuildFact, NONE } from '../facts/fact-format';
import type { ReportInput } from '../report-input';
import type { Figures, ReportRows } from '../reports.dto';

export interface WaitingBuilds {
  jobId: number;
  requirement: number;
  builds: number;
}

function figuresOf(cell: BuildTally, waitingNow: number, fitting?: Controller[]): Figures<'requirements'> {
  return {
    builds: cell.builds,
    expired: cell.count('expired'),
    waitTotalSeconds: secondsOf(cell.waits.sum),
    ...waitFigures(cell.waits),
    approximate: cell.waits.approximate,
    waitingNow,
    controllers: fitting?.length ?? null,
    slots: fitting?.reduce((sum, { executors }) => sum + executors, 0) ?? null,
  };
}

/**
 * The report of waiting time by requirement. Requirements that builds wait for and no controller meets come first, and
 * then those that were waited for longest.
 */
export async function requirements(
  input: ReportInput<BuildFact>,
  backlog: WaitingBuilds[],
  fleet: Controller[],
): Promise<ReportRows<Figures<'requirements'>>> {
  const { scope, periods, now } = input;
  const table = await tallyBuilds(input, { waits: true });
  const waiting = new Map<BuildTally, number>();
  for (const { jobId, requirement, builds } of backlog) {
    const cell = table.cellOf(periods.indexOf(now), jobId, NONE, requirement);
    if (cell) waiting.set(cell, (waiting.get(cell) ?? 0) + builds);
  }

  const rows = table.rows();
  const meeting = new Map<number, Controller[]>();
  for (const requirement of new Set(rows.map((row) => row.requirement))) {
    const needs = scope.names.requirements.get(requirement) ?? [];
    meeting.set(
      requirement,
      fleet.filter(({ capabilities }) => meetsAllNeeds(capabilities, needs)),
    );
  }
  const items = rows.map(({ labels, cell, requirement }) => {
    const tenant = labels.tenant ?? scope.tenant;
    const fitting = meeting.get(requirement)?.filter((controller) => !tenant || servesTenant(controller, tenant));
    return { ...labels, ...figuresOf(cell, waiting.get(cell) ?? 0, fitting) };
  });
  const stuck = ({ controllers, waitingNow }: Figures<'requirements'>) => (controllers === 0 ? waitingNow : 0);
  const allWaiting = [...waiting.values()].reduce((sum, builds) => sum + builds, 0);
  return {
    total: figuresOf(BuildTally.sumOf(rows), allWaiting),
    items: items.sort((a, b) => stuck(b) - stuck(a) || b.waitTotalSeconds - a.waitTotalSeconds),
  };
}
