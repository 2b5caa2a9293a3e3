import { Check } from 'lucide-react';
import { useStatuses } from '../../i18n/codes';
import { useCommon } from '../../i18n/common';
import { useFormats } from '../../i18n/format';
import { Gauge, Meter, Tile } from '../../ui/figures';
import { Empty } from '../../ui/states';
import { CompareFilter, useReportOptions } from './report-options';
import { OverTime, Ranking, type RowOf, useOwnerColumn, useTotal } from './report-panel';
import { useWords } from './words';

const neverRan = ({ lost, expired, error }: RowOf<'builds'>) => lost + expired + error;

export function Volume() {
  const [t, c, statuses, format, { compare }] = [
    useWords(),
    useCommon(),
    useStatuses(),
    useFormats(),
    useReportOptions(),
  ];
  const [total, owner] = [useTotal('builds'), useOwnerColumn(compare)];
  const rate = total?.successRate;
  return (
    <>
      <div className="tiles">
        <Tile label={c.builds} value={format.number(total?.builds)} />
        <Tile label={c.successRate} value={format.percent(rate)}>
          <Meter
            parts={[
              ['good', rate ?? 0],
              ['bad', 1 - (rate ?? 1)],
            ]}
            total={1}
          />
        </Tile>
        <Tile label={statuses.failed} value={format.number(total?.failed)} />
        <Tile label={statuses.unstable} value={format.number(total?.unstable)} />
        <Tile label={t.neverRan} value={format.number(total && neverRan(total))} />
      </div>
      <div className="columns">
        <OverTime
          name="builds"
          title={t.perStep}
          kind="bars"
          unit="count"
          series={[
            [statuses.succeeded, 'good', (row) => row.succeeded],
            [statuses.unstable, 'warn', (row) => row.unstable],
            [statuses.failed, 'bad', (row) => row.failed],
            [statuses.aborted, 'idle', (row) => row.aborted],
            [t.neverRan, 'odd', neverRan],
          ]}
        />
        <OverTime
          name="builds"
          title={c.successRate}
          kind="lines"
          unit="share"
          series={[[t.successHint, 'good', (row) => row.successRate]]}
        />
      </div>
      <Ranking
        name="builds"
        title={t.compared}
        aside={<CompareFilter />}
        groupBy={compare}
        rank={(row) => row.builds}
        columns={(most) => [
          owner,
          {
            title: c.builds,
            wide: true,
            cell: (row) => (
              <Gauge
                text={format.number(row.builds)}
                total={most(({ builds }) => builds)}
                parts={[
                  ['good', row.succeeded],
                  ['warn', row.unstable],
                  ['bad', row.failed],
                  ['idle', row.aborted],
                  ['odd', neverRan(row)],
                ]}
              />
            ),
          },
          { title: statuses.failed, end: true, minor: true, cell: (row) => format.number(row.failed) },
          { title: c.successRate, end: true, cell: (row) => format.percent(row.successRate) },
        ]}
      />
    </>
  );
}

export function Times() {
  const [t, c, format, { compare }] = [useWords(), useCommon(), useFormats(), useReportOptions()];
  const [total, owner] = [useTotal('times'), useOwnerColumn(compare)];
  const mean = (seconds?: number | null) => typeof seconds === 'number' && t.meanOf({ time: format.seconds(seconds) });
  return (
    <>
      <div className="tiles">
        <Tile
          label={t.medianRun}
          value={format.seconds(total?.durationMedianSeconds)}
          note={mean(total?.durationMeanSeconds)}
        />
        <Tile label={t.p95Run} value={format.seconds(total?.durationP95Seconds)} />
        <Tile
          label={t.medianWait}
          value={format.seconds(total?.waitMedianSeconds)}
          note={mean(total?.waitMeanSeconds)}
        />
        <Tile label={t.p95Wait} value={format.seconds(total?.waitP95Seconds)} />
      </div>
      <div className="columns">
        {(['duration', 'wait'] as const).map((of) => (
          <OverTime
            key={of}
            name="times"
            title={t[`${of}s`]}
            kind="lines"
            unit="seconds"
            series={[
              [t.median, 'busy', (row) => row[`${of}MedianSeconds`]],
              [t.mean, 'idle', (row) => row[`${of}MeanSeconds`]],
              [t.p95, 'warn', (row) => row[`${of}P95Seconds`]],
            ]}
          />
        ))}
      </div>
      <Ranking
        name="times"
        title={t.compared}
        aside={<CompareFilter />}
        groupBy={compare}
        rank={(row) => row.durationMedianSeconds}
        columns={(most) => [
          owner,
          {
            title: t.medianRun,
            wide: true,
            cell: ({ durationMedianSeconds: it }) => (
              <Gauge
                text={format.seconds(it)}
                parts={[['busy', it ?? 0]]}
                total={most((row) => row.durationMedianSeconds)}
              />
            ),
          },
          { title: t.p95Run, end: true, minor: true, cell: (row) => format.seconds(row.durationP95Seconds) },
          { title: t.medianWait, end: true, minor: true, cell: (row) => format.seconds(row.waitMedianSeconds) },
          { title: t.p95Wait, end: true, minor: true, cell: (row) => format.seconds(row.waitP95Seconds) },
          { title: c.builds, end: true, minor: true, cell: (row) => format.number(row.builds) },
        ]}
      />
    </>
  );
}

export function JobRankings() {
  const [t, c, format, job] = [useWords(), useCommon(), useFormats(), useOwnerColumn('job')];
  return (
    <>
      <Ranking
        name="slowing"
        title={t.slowing}
        hint={t.slowingHint}
        empty={<Empty icon={Check} tone="good" title={t.noneSlowing} />}
        columns={(most) => [
          job,
          {
            title: t.slowdown,
            wide: true,
            cell: ({ slowdown }) => (
              <Gauge
                text={`+${format.percent((slowdown ?? 1) - 1)}`}
                parts={[['warn', (slowdown ?? 1) - 1]]}
                total={most((row) => row.slowdown) - 1}
              />
            ),
          },
          { title: t.earlier, end: true, minor: true, cell: (row) => format.seconds(row.earlierMedianSeconds) },
          { title: t.later, end: true, minor: true, cell: (row) => format.seconds(row.laterMedianSeconds) },
        ]}
      />
      <div className="columns">
        <Ranking
          name="slowest"
          title={t.slowest}
          columns={(most) => [
            job,
            {
              title: t.median,
              cell: ({ durationMedianSeconds: it }) => (
                <Gauge
                  text={format.seconds(it)}
                  parts={[['busy', it ?? 0]]}
                  total={most((row) => row.durationMedianSeconds)}
                />
              ),
            },
            { title: t.p95, end: true, minor: true, cell: (row) => format.seconds(row.durationP95Seconds) },
          ]}
        />
        <Ranking
          name="failing"
          title={t.failing}
          empty={<Empty icon={Check} tone="good" title={t.noneFailing} />}
          columns={(most) => [
            job,
            {
              title: t.failures,
              cell: ({ failures }) => (
                <Gauge text={format.number(failures)} parts={[['bad', failures]]} total={most((row) => row.failures)} />
              ),
            },
            { title: t.failureRate, end: true, cell: (row) => format.percent(row.failureRate) },
            { title: c.builds, end: true, minor: true, cell: (row) => format.number(row.builds) },
          ]}
        />
      </div>
    </>
  );
}
