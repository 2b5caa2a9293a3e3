import './chart.css';
import { lazy, Suspense, useState } from 'react';
import { dictionary } from '../i18n/words';
import type { Tone } from '../ui/status';
import { LongTable } from '../ui/table';

/** The chart library is half of the dashboard's size, so only a page with a chart loads it. */
const Plot = lazy(async () => ({ default: (await import('./plot')).Plot }));

const useWords = dictionary({
  asTable: ['Show as a table', '以表格显示'],
  asChart: ['Show as a chart', '以图表显示'],
});

export interface Series {
  name: string;
  tone: Tone;
  values: (number | null)[];
}

export interface ChartProps {
  label: string;
  /** Bars are stacked. */
  kind: 'bars' | 'lines';
  unit: 'count' | 'seconds' | 'share';
  /** The name of the axis that the labels stand on. */
  axis: string;
  labels: string[];
  series: Series[];
  format: (value: number) => string;
  /** Further text for a label's tooltip. */
  note?: (index: number) => string;
  onPick?: (index: number) => void;
}

function Figures({ label, axis, labels, series, format }: ChartProps) {
  const columns = series.map(({ name, values }) => ({
    title: name,
    end: true,
    cell: (index: number) => (typeof values[index] === 'number' ? format(values[index]) : null),
  }));
  return (
    <LongTable
      label={label}
      rows={[...labels.keys()]}
      columns={[{ title: axis, cell: (index) => labels[index] }, ...columns]}
    />
  );
}

/** A chart, with its figures as a table for those who can't see it or use a pointer. */
export function Chart(props: ChartProps) {
  const t = useWords();
  const [asTable, setAsTable] = useState(false);
  return (
    <>
      {asTable ? (
        <Figures {...props} />
      ) : (
        <Suspense fallback={<div className="chart-plot" aria-busy />}>
          <Plot {...props} />
        </Suspense>
      )}
      <div className="chart-foot">
        <ul className="legend">
          {props.series.map(({ name, tone }) => (
            <li key={name} data-tone={tone}>
              {name}
            </li>
          ))}
        </ul>
        <button type="button" className="link-button" onClick={() => setAsTable(!asTable)}>
          {asTable ? t.asChart : t.asTable}
        </button>
      </div>
    </>
  );
}
