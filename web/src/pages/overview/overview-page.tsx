import './overview.css';
import { CircleAlert } from 'lucide-react';
import { Link } from 'wouter';
import { useOpenAlerts, useSlots } from '../../api/hooks';
import { useReport } from '../../api/reports';
import { useMayCall } from '../../api/session';
import type { ControllerSlots } from '../../api/types';
import { useAlertKinds } from '../../i18n/codes';
import { useCommon } from '../../i18n/common';
import { useFormats } from '../../i18n/format';
import { headingOf } from '../../i18n/words';
import { Meter, Tile } from '../../ui/figures';
import { Page, Panel, SeeAll } from '../../ui/layout';
import { Loaded } from '../../ui/states';
import { When } from '../../ui/time';
import { BuildList } from '../build/build-list';
import { blockingStatusesOf, slotsTaken } from '../controllers/controller-status';
import { Lanes } from '../queue/lanes';
import { Pauses } from '../queue/pauses';
import { BacklogTile } from '../queue/queue-page';
import { FirstSteps } from './first-steps';
import { Fleet } from './fleet';
import { useWords } from './words';

const ALERTS_SHOWN = 3;

const sum = (values: number[]) => values.reduce((total, value) => total + value, 0);

function OpenAlerts() {
  const [t, c, kinds, may] = [useWords(), useCommon(), useAlertKinds(), useMayCall()];
  const alerts = useOpenAlerts(may('alert.list')).data?.items ?? [];
  if (alerts.length === 0) return null;
  return (
    <section className="alarms" aria-label={c.alerts}>
      {alerts.slice(0, ALERTS_SHOWN).map(({ id, kind, title, openedAt }) => (
        <Link key={id} href="/alerts?state=open" className="alarm">
          <CircleAlert size={16} />
          <span className="strong">{headingOf(kinds, kind)}</span>
          <span className="clip" lang="en">
            {title}
          </span>
          <When at={openedAt} />
        </Link>
      ))}
      {alerts.length > ALERTS_SHOWN && (
        <Link href="/alerts?state=open" className="alarm">
          {t.moreAlerts}
        </Link>
      )}
    </section>
  );
}

function FleetTiles({ controllers }: { controllers: ControllerSlots[] }) {
  const [t, format] = [useWords(), useFormats()];
  const serving = controllers.filter((controller) => blockingStatusesOf(controller).length === 0);
  const hindered = controllers.length - serving.length;
  const [slots, taken] = [sum(controllers.map((it) => it.slots)), sum(controllers.map(slotsTaken))];
  const free = sum(
    serving.map((it) => (it.holders.some(({ locks }) => locks) ? 0 : Math.max(0, it.slots - slotsTaken(it)))),
  );
  return (
    <>
      <Tile
        label={t.taking}
        value={serving.length}
        outOf={format.number(controllers.length)}
        note={hindered > 0 ? t.hindered({ count: hindered }) : t.allWell}
      >
        <Meter
          parts={[
            ['good', serving.length],
            ['bad', hindered],
          ]}
          total={controllers.length}
        />
      </Tile>
      <Tile label={t.inUse} value={format.number(taken)} outOf={format.number(slots)} note={t.free({ count: free })}>
        <Meter parts={[['busy', taken]]} total={slots} />
      </Tile>
    </>
  );
}

function DayTiles() {
  const [t, format] = [useWords(), useFormats()];
  const volume = useReport('builds', { since: '24h', groupBy: 'hour' }, 15_000);
  const times = useReport('times', { since: '24h', groupBy: 'none' }, 15_000);
  const { total, items = [] } = volume.data ?? {};
  const { waitMedianSeconds, waitP95Seconds } = times.data?.total ?? {};
  const most = Math.max(1, ...items.map(({ builds }) => builds));
  return (
    <>
      <Tile
        from={volume}
        label={t.finished}
        value={format.number(total?.builds)}
        note={typeof total?.successRate === 'number' && t.succeeded({ share: format.percent(total.successRate) })}
      >
        <div className="spark" aria-hidden>
          {items.map(({ period, builds }) => (
            <span key={period} style={{ height: `${(100 * builds) / most}%` }} />
          ))}
        </div>
      </Tile>
      <Tile
        from={times}
        label={t.wait}
        value={format.seconds(waitMedianSeconds)}
        note={typeof waitP95Seconds === 'number' && t.p95({ time: format.seconds(waitP95Seconds) })}
      />
    </>
  );
}

export function OverviewPage() {
  const [t, c] = [useWords(), useCommon()];
  return (
    <Page title={c.overview}>
      <Loaded query={useSlots()}>
        {({ controllers, now }) => (
          <>
            <OpenAlerts />
            <Pauses />
            <FirstSteps controllers={controllers.length} />
            {controllers.length > 0 && (
              <>
                <div className="tiles">
                  <FleetTiles controllers={controllers} />
                  <BacklogTile />
                  <DayTiles />
                </div>
                <Fleet controllers={controllers} now={now} />
              </>
            )}
            <div className="columns">
              <Panel title={t.latest} aside={<SeeAll href="/builds" />}>
                <BuildList brief latest={8} />
              </Panel>
              <Panel title={t.waiting} aside={<SeeAll href="/queue" />}>
                <Lanes oldest={6} />
              </Panel>
            </div>
          </>
        )}
      </Loaded>
    </Page>
  );
}
