import { ChartColumn, Download as DownloadIcon } from 'lucide-react';
import type { ReactNode } from 'react';
import { type ReportName, type ReportQuery, type Reports, saveReport, useReport } from '../../api/reports';
import { Chart, type ChartProps } from '../../chart/chart';
import { useCommon } from '../../i18n/common';
import { useFormats } from '../../i18n/format';
import { Download } from '../../ui/actions';
import { Panel } from '../../ui/layout';
import { Empty, Loaded, Notice } from '../../ui/states';
import type { Tone } from '../../ui/status';
import { type Column, LongTable } from '../../ui/table';
import { ControllerLink, JobLink } from '../../ui/links-and-tags';
import { type ReportOptions, useReportOptions } from './report-options';
import { useWords } from './words';

export type RowOf<Name extends ReportName> = Reports[Name]['items'][number];
type RowLabels = Pick<RowOf<'builds'>, 'tenant' | 'job' | 'controller'>;

/** The most rows that a report gives. */
const ALL_ROWS = 20_000;

interface Heading<Name extends ReportName> {
  name: Name;
  title: string;
  hint?: string;
}

interface PanelProps<Name extends ReportName> extends Heading<Name> {
  query: ReportQuery;
  aside?: ReactNode;
  empty?: ReactNode;
  /** Adds a note under the rows if medians and percentiles are approximate. */
  noted?: boolean;
  /** Gives null if there is nothing to show. */
  children: (rows: RowOf<Name>[]) => ReactNode;
}

function ReportPanel<Name extends ReportName>(props: PanelProps<Name>) {
  const { name, title, hint, query, aside, empty, noted, children } = props;
  const t = useWords();
  const report = useReport(name, query);
  const csv = (
    <Download
      small
      icon={DownloadIcon}
      label={t.csv}
      subject={title}
      save={(api) => saveReport(api, name, { ...query, limit: ALL_ROWS })}
    />
  );
  return (
    <Panel
      title={title}
      hint={hint}
      aside={
        <>
          {aside}
          {csv}
        </>
      }
    >
      <Loaded query={report}>
        {({ items, total, complete, more }: Reports[ReportName]) => (
          <>
            {!complete && (
              <div className="padded">
                <Notice title={t.counting} />
              </div>
            )}
            {children(items) ?? empty ?? (
              <Empty icon={ChartColumn} title={t.nothing}>
                {t.nothingHint}
              </Empty>
            )}
            {noted && items.length > 0 && 'approximate' in total && total.approximate && (
              <p className="pager small muted">{t.approximate}</p>
            )}
            {more && <p className="pager small muted">{t.onlyFirst({ count: items.length })}</p>}
          </>
        )}
      </Loaded>
    </Panel>
  );
}

interface TimeProps<Name extends ReportName> extends Heading<Name>, Pick<ChartProps, 'kind' | 'unit'> {
  series: [name: string, tone: Tone, value: (row: RowOf<Name>) => number | null][];
  empty?: ReactNode;
}

/** A report as a chart, over the time that the address asks for. */
export function OverTime<Name extends ReportName>({ kind, unit, series, ...heading }: TimeProps<Name>) {
  const [t, format, { filter, step }] = [useWords(), useFormats(), useReportOptions()];
  const label = format[step === 'week' ? 'day' : step];
  const shown = { count: format.number, seconds: format.seconds, share: format.percent }[unit];
  return (
    <ReportPanel {...heading} query={{ ...filter, groupBy: step }}>
      {(rows) => {
        const drawn = series
          .map(([name, tone, value]) => ({ name, tone, values: rows.map(value) }))
          .filter(({ values }) => values.some((value) => (unit === 'count' ? value : value !== null)));
        if (drawn.length === 0) return null;
        // While another grouping loads, the rows of the previous one are still here, and may have no period.
        const labels = rows.map(({ period }) => (period ? label(period) : ''));
        return (
          <Chart
            kind={kind}
            unit={unit}
            label={heading.title}
            axis={t[step]}
            labels={labels}
            series={drawn}
            format={shown}
          />
        );
      }}
    </ReportPanel>
  );
}

interface RankingProps<Name extends ReportName> extends Heading<Name>, Pick<PanelProps<Name>, 'aside' | 'empty'> {
  groupBy?: ReportOptions['compare'];
  /** The rows are put in this order, the largest first. Without it they stay in the report's. */
  rank?: (row: RowOf<Name>) => number | null;
  /** `most` gives the largest of a figure, to which its bars are drawn. */
  columns: (most: (figure: (row: RowOf<Name>) => number | null) => number) => Column<RowOf<Name>>[];
}

/** A report as a table with bars. */
export function Ranking<Name extends ReportName>({ groupBy, rank, columns, ...panel }: RankingProps<Name>) {
  const { filter } = useReportOptions();
  return (
    <ReportPanel {...panel} noted query={{ ...filter, groupBy }}>
      {(rows) => {
        if (rows.length === 0) return null;
        const most = (figure: (row: RowOf<Name>) => number | null) =>
          rows.reduce((top, row) => Math.max(top, figure(row) ?? 0), 0);
        const ranked = rank ? rows.toSorted((a, b) => (rank(b) ?? 0) - (rank(a) ?? 0)) : rows;
        return <LongTable size={10} label={panel.title} rows={ranked} columns={columns(most)} />;
      }}
    </ReportPanel>
  );
}

/** The column that names each row's job, controller or tenant. */
export function useOwnerColumn(owner: ReportOptions['compare']): Column<RowLabels> {
  const [t, c] = [useWords(), useCommon()];
  const cells: Record<typeof owner, Column<RowLabels>['cell']> = {
    job: ({ job }) => job && <JobLink name={job} />,
    controller: ({ controller }) =>
      controller ? <ControllerLink name={controller} /> : <span className="muted">{t.noController}</span>,
    tenant: ({ tenant }) => tenant,
  };
  return { title: c[owner], cell: cells[owner] };
}

/** The totals of the time that the address asks for. They come with the chart's rows. */
export function useTotal<Name extends ReportName>(name: Name): Reports[Name]['total'] | undefined {
  const { filter, step } = useReportOptions();
  return useReport(name, { ...filter, groupBy: step }).data?.total;
}
