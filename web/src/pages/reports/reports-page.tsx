import { useSearch } from 'wouter/use-browser-location';
import { TIME_ZONE } from '../../api/reports';
import { oneOf } from '../../app/address';
import { useCommon } from '../../i18n/common';
import { Page, Tabs } from '../../ui/layout';
import { JobRankings, Times, Volume } from './build-reports';
import { Capacity, Reliability } from './fleet-reports';
import { ReportFilters } from './report-options';
import { useWords } from './words';

const TABS = ['volume', 'times', 'jobs', 'capacity', 'reliability'] as const;
const VIEWS = { volume: Volume, times: Times, jobs: JobRankings, capacity: Capacity, reliability: Reliability };

export function ReportsPage({ tab: named }: { tab?: string }) {
  const [t, c, search] = [useWords(), useCommon(), useSearch()];
  const tab = oneOf(TABS, named) ?? 'volume';
  const View = VIEWS[tab];
  const hrefOf = (name: string) => `/reports/${name}${search}`;
  return (
    <Page title={c.reports} lead={t.lead({ zone: TIME_ZONE })}>
      <Tabs current={hrefOf(tab)} tabs={TABS.map((name) => [hrefOf(name), t[name]])} />
      <ReportFilters overTime={tab !== 'jobs'} />
      <View />
    </Page>
  );
}
