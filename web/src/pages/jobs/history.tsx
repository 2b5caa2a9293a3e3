import { readFirstItems, useData } from '../../api/hooks';
import { useReport } from '../../api/reports';
import type { Build } from '../../api/types';
import { go, to } from '../../app/address';
import { Chart } from '../../chart/chart';
import { useStatuses } from '../../i18n/codes';
import { useCommon } from '../../i18n/common';
import { useFormats } from '../../i18n/format';
import { Meter, Tile } from '../../ui/figures';
import { Panel } from '../../ui/layout';
import { NoMatch } from '../../ui/states';
import { BUILD_STATUSES, toneOf } from '../../ui/status';
import { BuildList } from '../build/build-list';
import { StatusFilter, useStatusFilter } from '../build/builds-page';
import { useWords } from './words';

const TREND_BUILDS = 60;

function LastMonthTiles({ job }: { job: string }) {
  const [t, c, format] = [useWords(), useCommon(), useFormats()];
  const query = { job, groupBy: 'none' };
  const [volume, timing] = [useReport('builds', query, 15_000), useReport('times', query, 15_000)];
  const { builds, successRate } = volume.data?.total ?? {};
  const times = timing.data?.total;
  const p95 = (seconds?: number | null) => typeof seconds === 'number' && t.p95({ time: format.seconds(seconds) });
  return (
    <div className="tiles">
      <Tile from={volume} label={t.monthBuilds} value={format.number(builds)} />
      <Tile from={volume} label={c.successRate} value={format.percent(successRate)}>
        <Meter
          parts={[
            ['good', successRate ?? 0],
            ['bad', 1 - (successRate ?? 1)],
          ]}
          total={1}
        />
      </Tile>
      <Tile
        from={timing}
        label={t.median}
        value={format.seconds(times?.durationMedianSeconds)}
        note={p95(times?.durationP95Seconds)}
      />
      <Tile
        from={timing}
        label={t.medianWait}
        value={format.seconds(times?.waitMedianSeconds)}
        note={p95(times?.waitP95Seconds)}
      />
    </div>
  );
}

/** How long the last attempt ran, which is also what the reports count. */
function secondsOf({ attempts }: Build): number | null {
  const { startedAt, finishedAt } = attempts.at(-1) ?? {};
  return startedAt && finishedAt ? (Date.parse(finishedAt) - Date.parse(startedAt)) / 1000 : null;
}

function Trend({ job }: { job: string }) {
  const [t, c, statuses, format] = [useWords(), useCommon(), useStatuses(), useFormats()];
  const query = {
    job,
    status: BUILD_STATUSES.filter((status) => ['succeeded', 'unstable', 'failed', 'aborted'].includes(status)),
  };
  const { data } = useData(
    ['trend', job],
    (api) =>
      readFirstItems(TREND_BUILDS, (paging) =>
        api.GET('/api/v1/builds', { params: { query: { ...query, ...paging } } }),
      ),
    { every: 5000 },
  );
  const builds = data?.items.filter((build) => secondsOf(build) !== null).reverse() ?? [];
  if (builds.length < 2) return null;
  const series = query.status
    .filter((status) => builds.some((build) => build.status === status))
    .map((status) => ({
      name: statuses[status],
      tone: toneOf(status),
      values: builds.map((build) => (build.status === status ? secondsOf(build) : null)),
    }));
  return (
    <Panel title={t.trend}>
      <Chart
        kind="bars"
        unit="seconds"
        label={t.trend}
        axis={c.build}
        labels={builds.map(({ number }) => `#${number}`)}
        series={series}
        format={format.seconds}
        note={(index) => `#${builds[index]?.number} · ${format.dateTime(builds[index]?.createdAt ?? 0)}`}
        onPick={(index) => builds[index] && go(to.build(builds[index].id))}
      />
    </Panel>
  );
}

export function History({ job }: { job: string }) {
  const status = useStatusFilter();
  return (
    <>
      <LastMonthTiles job={job} />
      <Trend job={job} />
      <div className="filters">
        <StatusFilter />
      </div>
      <Panel>
        <BuildList filter={{ job, status }} empty={status && <NoMatch />} />
      </Panel>
    </>
  );
}
