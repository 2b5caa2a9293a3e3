import { buffer } from 'node:stream/consumers';
import { Command } from 'nest-commander';
import type { Report, ReportKind } from '../../../insight/reports/reports.dto';
import { Failure } from '../../../platform/commands/failure';
import { SingleCommand } from '../../base-commands';
import { ApiClient } from '../../client/api-client';
import { count, lowerCase, words } from '../../flags/flags';
import { Output } from '../../terminal/output';
import { type Columns, tableText } from '../../terminal/table';
import { secondsText } from '../../terminal/text';

const REPORTS: Record<ReportKind, string> = {
  builds: 'how many ended, by status, and their success rate',
  times: 'how long they ran and waited',
  slowest: 'the jobs that take longest',
  slowing: 'the jobs that are getting slower',
  failing: 'the jobs that fail most',
  utilisation: "how much of the controllers' slots was used",
  requirements: 'waiting time by requirement: which kind of controller to add',
  reliability: 'reruns, losses, downtime and warm workspaces',
};

interface ReportOptions {
  since?: string;
  until?: string;
  timeZone?: string;
  job?: string;
  controller?: string;
  groupBy?: string[];
  limit?: number;
  csv?: boolean;
}

type Row = Record<string, unknown>;

const headingOf = (field: string) =>
  field
    .replace(/(?<!Slot)Seconds$/, '')
    .replace('SlotSeconds', 'SlotHours')
    .replace(/[A-Z]/g, '_$&')
    .toUpperCase();

function figureText(field: string, value: unknown, approximate: boolean): unknown {
  if (typeof value !== 'number') return value;
  if (/Rate$|^utilisation$/.test(field)) return `${(value * 100).toFixed(1)}%`;
  if (field === 'slowdown') return `${value.toFixed(2)}x`;
  if (field.endsWith('SlotSeconds')) return (value / 3600).toFixed(1);
  if (!field.endsWith('Seconds')) return value;
  return (
    (approximate && /Median|P95/.test(field) ? '~' : '') + (value < 10 ? `${+value.toFixed(1)}s` : secondsText(value))
  );
}

function reportText({ groupBy, items, total }: Report<Row>): string {
  const period = (iso: string) => (groupBy.includes('hour') ? iso.slice(0, 16) : iso.slice(0, 10));
  const rows: Row[] = items.map((row) => ({ ...row, ...(row.period && { period: period(row.period) }) }));
  const fields = Object.keys(rows[0] ?? total).filter((field) => field !== 'approximate');
  const columns: Columns<Row> = Object.fromEntries(
    fields.map((field) => [headingOf(field), (row: Row) => figureText(field, row[field], row['approximate'] === true)]),
  );
  return tableText(groupBy.length > 0 ? [...rows, { ...total, [String(fields[0])]: '(all)' }] : rows, columns);
}

@Command({ name: 'report', arguments: '[name]', description: 'Show where the time goes, as a table or as CSV' })
export class ReportCommand extends SingleCommand<ReportOptions> {
  protected readonly usage = {
    flags: {
      '--since <time>': 'as 7d, 12h, 2030-01-31 or 2030-01-31T09:00 (default: 30d)',
      '--until <time>': 'the same; it is not included (default: now)',
      '--time-zone <name>': "as Asia/Shanghai (default: this machine's)",
      '--job <name>': 'only this job, or this folder',
      '--controller <name>': 'only this controller',
      '-g, --group-by <names>': { about: 'of hour, day, week, month, tenant, job, controller; or none', parse: words },
      '-n, --limit <count>': { about: 'show this many rows', parse: count },
      '--csv': 'write CSV',
    },
    notes: `Reports:\n${Object.entries(REPORTS)
      .map(([name, about]) => `  ${name.padEnd(14)}${about}`)
      .join(
        '\n',
      )}\n\nAn operator sees all tenants together, unless --tenant names one. A figure with ~ is right within 1%.`,
    examples: ['report', 'report times --since 7d --job shop -g day,job', 'report utilisation -g week --csv > use.csv'],
  };

  constructor(
    private readonly api: ApiClient,
    private readonly output: Output,
  ) {
    super();
  }

  async run([word = 'builds']: string[]): Promise<void> {
    const name = lowerCase(word);
    if (!Object.hasOwn(REPORTS, name))
      throw new Failure(`There is no report "${word}". There are: ${Object.keys(REPORTS).join(', ')}.`);
    const { csv, groupBy, timeZone = this.ownZone(), ...filters } = this.flags;
    if (csv && this.output.json) throw new Failure('Give --csv or --json, not both.');
    const query = { ...filters, timeZone, groupBy: groupBy?.join(), tenant: this.api.tenant };
    const path = `/reports/${name}`;
    const incomplete = 'The history is still being counted, so recent builds are missing.';
    if (csv) {
      return this.api.exchange('GET', path, { query: { ...query, format: 'csv' } }, async (response) => {
        await this.output.bytes(await buffer(response));
        if (response.headers['x-complete'] === 'false') this.output.note(incomplete);
      });
    }
    const report = await this.api.get<Report<Row>>(path, { query });
    if (report.items.length === 0 && !this.output.json) this.output.note('Nothing to report for that time.');
    else this.output.result(report, reportText(report));
    if (report.more && !this.output.json) this.output.note('There are more rows; add --limit.');
    if (!report.complete) this.output.note(incomplete);
  }

  /** A TZ such as CST-8 gives no name, and an empty one gives Etc/Unknown. */
  private ownZone(): string {
    const { timeZone } = Intl.DateTimeFormat().resolvedOptions();
    if (timeZone && timeZone !== 'Etc/Unknown') return timeZone;
    this.output.note("This machine's time zone has no name, so the report is in UTC; add --time-zone.");
    return 'UTC';
  }
}
