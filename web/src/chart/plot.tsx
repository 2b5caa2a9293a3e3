import { useComputedColorScheme } from '@mantine/core';
import { useElementSize } from '@mantine/hooks';
import { BarChart, LineChart } from 'echarts/charts';
import { GridComponent, TooltipComponent } from 'echarts/components';
import { type ECharts, type EChartsCoreOption, init, use } from 'echarts/core';
import { CanvasRenderer } from 'echarts/renderers';
import { useEffect, useEffectEvent, useRef } from 'react';
import type { ChartProps } from './chart';

use([BarChart, LineChart, GridComponent, TooltipComponent, CanvasRenderer]);

const STEPS = [1, 2, 5, 10, 15, 30];
const ROUND_SECONDS = [
  0.1,
  0.2,
  0.5,
  ...STEPS,
  ...STEPS.map((step) => step * 60),
  ...[1, 2, 3, 6, 12, 24].map((step) => step * 3600),
];

/**
 * Builds the tooltip from elements, because the library's own is HTML with inline styles, which the content security
 * policy forbids.
 */
function tooltipAt(index: number, { labels, series, format, note }: ChartProps): HTMLElement {
  const tip = Object.assign(document.createElement('div'), { className: 'chart-tip' });
  const add = (text: string) => tip.appendChild(Object.assign(document.createElement('div'), { textContent: text }));
  add(note?.(index) ?? labels[index] ?? '').className = 'strong';
  for (const { name, tone, values } of series) {
    const value = values[index];
    if (typeof value === 'number') add(`${name}  ${format(value)}`).dataset['tone'] = tone;
  }
  return tip;
}

function scaleOf({ unit, series }: ChartProps) {
  const largest = Math.max(0, ...series.flatMap(({ values }) => values.map(Number)));
  if (unit === 'share') return { min: 0, max: 1, interval: 0.25 };
  if (unit === 'count') return { minInterval: 1 };
  const interval = ROUND_SECONDS.find((step) => step * 5 >= largest);
  return interval ? { min: 0, max: interval * Math.max(1, Math.ceil(largest / interval)), interval } : {};
}

function optionOf(props: ChartProps): EChartsCoreOption {
  const { kind, labels, series, format, onPick } = props;
  const style = getComputedStyle(document.body);
  const colour = (name: string) => style.getPropertyValue(`--${name}`);
  const text = { color: colour('muted'), fontFamily: style.fontFamily, fontSize: 11 };
  return {
    animation: false,
    grid: { top: 12, right: 8, bottom: 4, left: 4 },
    tooltip: {
      trigger: 'axis',
      confine: true,
      axisPointer: { type: kind === 'bars' ? 'shadow' : 'line' },
      backgroundColor: colour('surface'),
      borderColor: colour('line'),
      formatter: (points: { dataIndex: number }[]) => tooltipAt(points[0]?.dataIndex ?? 0, props),
    },
    xAxis: {
      type: 'category',
      data: labels,
      axisLabel: { ...text, hideOverlap: true },
      axisLine: { lineStyle: { color: colour('line') } },
    },
    yAxis: {
      type: 'value',
      ...scaleOf(props),
      axisLabel: { ...text, formatter: format },
      splitLine: { lineStyle: { color: colour('line') } },
    },
    series: series.map(({ tone, values }) => ({
      data: values,
      color: colour(tone),
      cursor: onPick ? 'pointer' : 'default',
      ...(kind === 'bars'
        ? { type: 'bar', stack: 'all', barMaxWidth: 28 }
        : {
            type: 'line',
            symbol: 'circle',
            symbolSize: labels.length > 60 ? 2 : 5,
            areaStyle: series.length === 1 ? { opacity: 0.1 } : undefined,
          }),
    })),
  };
}

export function Plot(props: ChartProps) {
  const { ref, width } = useElementSize<HTMLDivElement>();
  const canvas = useRef<HTMLDivElement>(null);
  const chart = useRef<ECharts>(null);
  const scheme = useComputedColorScheme();
  const pick = useEffectEvent((index: number) => props.onPick?.(index));
  const draw = useEffectEvent(() => chart.current?.setOption(optionOf(props), { replaceMerge: 'series' }));
  useEffect(() => {
    const made = init(canvas.current);
    made.on('click', ({ dataIndex }) => pick(dataIndex));
    chart.current = made;
    return () => made.dispose();
  }, []);
  useEffect(() => chart.current?.resize(), [width]);
  const content = JSON.stringify([props.labels, props.series]);
  useEffect(() => {
    // The page's colours change only after this effect.
    const frame = requestAnimationFrame(() => draw());
    return () => cancelAnimationFrame(frame);
  }, [content, scheme]);
  return (
    <div ref={ref} className="chart-plot" role="img" aria-label={props.label}>
      <div ref={canvas} />
    </div>
  );
}
