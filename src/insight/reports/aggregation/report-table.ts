import { describeNeed, type Need } from '../../../fleet/capabilities/needs';
import { Problem } from '../../../gateway/http/problem';
import { NONE } from '../facts/fact-format';
import { MAX_REPORT_ROWS, type Report, type RowLabels } from '../reports.dto';
import type { ReportScope } from '../scope-resolver';
import type { Periods } from './periods';

export type Grouping = Report['groupBy'];

/** What a row is about, as indexes and dictionary numbers. A dimension that is not grouped by is 0. */
export interface RowPosition {
  period: number;
  owner: number;
  controller: number;
  requirement: number;
}

export interface ReportRow<Cell> extends RowPosition {
  cell: Cell;
}

const requirementText = (needs: Need[]) => needs.map((need) => describeNeed(need).replace(/^the /, '')).join(', ');

const compareText = new Intl.Collator('en', { numeric: true }).compare;

/** Sorts facts into a report's rows. Each row has a `Cell`, in which the report adds its facts up. */
export class ReportTable<Cell> {
  private readonly cells = new Map<number, ReportRow<Cell>>();
  /** The tenants or the jobs that rows are grouped by. A job that was deleted and made again counts as one. */
  private readonly owners: RowLabels[] = [];
  /** The index in `owners`, by a job's id. It is -1 for a job that is filtered out. */
  private readonly ownerOf: Int32Array;
  private readonly byController: boolean;
  private readonly byRequirement: boolean;

  constructor(
    private readonly scope: ReportScope,
    readonly periods: Periods,
    private readonly grouping: Grouping,
    private readonly newCell: () => Cell,
  ) {
    this.byController = grouping.includes('controller');
    this.byRequirement = grouping.includes('requirement');
    this.ownerOf = new Int32Array((scope.jobs.at(-1)?.id ?? 0) + 1).fill(-1);
    const known = new Map<string, number>();
    for (const { id, tenant, name } of scope.jobs) {
      const owner = { ...(grouping.includes('tenant') && { tenant }), ...(grouping.includes('job') && { job: name }) };
      const key = `${owner.tenant}/${owner.job}`;
      if (!known.has(key)) known.set(key, this.owners.push(owner) - 1);
      this.ownerOf[id] = known.get(key) as number;
    }
  }

  get byOwner(): boolean {
    return this.grouping.includes('tenant') || this.grouping.includes('job');
  }

  /** The cell for a fact, or undefined if the report's filters exclude the fact. */
  cellOf(period: number, jobId: number, controller: number, requirement = NONE): Cell | undefined {
    const owner = this.ownerOf[jobId] ?? -1;
    return owner < 0 ? undefined : this.cellAt(period, owner, controller, requirement);
  }

  /** As `cellOf`, by an owner's index. It serves for what belongs to no job, such as a controller's capacity. */
  cellAt(period: number, owner: number, givenController: number, givenRequirement = NONE): Cell | undefined {
    const { names, controller: only } = this.scope;
    if (period < 0 || (only !== undefined && givenController !== only)) return undefined;
    const controller = this.byController ? givenController : NONE;
    const requirement = this.byRequirement ? givenRequirement : NONE;
    const key =
      ((requirement * names.size + controller) * (this.owners.length + 1) + owner) * this.periods.count + period;
    let row = this.cells.get(key);
    if (!row) {
      if (this.cells.size >= MAX_REPORT_ROWS) {
        const message = `gives over the limit of ${MAX_REPORT_ROWS} rows; group by less, or filter by time, job or controller`;
        throw Problem.field('groupBy', message, 400, 'limit');
      }
      this.cells.set(key, (row = { period, owner, controller, requirement, cell: this.newCell() }));
    }
    return row.cell;
  }

  /**
   * Sorted by period, then by name. If they are grouped by time alone, a period in which nothing happened has a row
   * too.
   */
  rows(): (ReportRow<Cell> & { labels: RowLabels })[] {
    if (!this.byOwner && !this.byController && !this.byRequirement)
      for (let period = 0; period < this.periods.count; period++) this.cellAt(period, 0, this.scope.controller ?? NONE);
    const byName = (field: keyof RowLabels, a: RowLabels, b: RowLabels) =>
      a[field] === b[field] ? 0 : compareText(a[field] ?? '', b[field] ?? '');
    return [...this.cells.values()]
      .map((row) => ({ ...row, labels: this.labelsOf(row) }))
      .sort(
        ({ period, labels: a }, { period: other, labels: b }) =>
          period - other ||
          byName('tenant', a, b) ||
          byName('job', a, b) ||
          byName('controller', a, b) ||
          byName('requirement', a, b),
      );
  }

  private labelsOf({ period, owner, controller, requirement }: RowPosition): RowLabels {
    const { controllers, requirements } = this.scope.names;
    const label = this.periods.labels[period];
    return {
      ...(label && { period: label }),
      ...this.owners[owner],
      ...(this.byController && { controller: controllers.get(controller) ?? null }),
      ...(this.byRequirement && { requirement: requirementText(requirements.get(requirement) ?? []) || 'any' }),
    };
  }
}
