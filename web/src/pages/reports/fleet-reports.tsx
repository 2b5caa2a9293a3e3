import { Check } from 'lucide-react';
import { useCommon } from '../../i18n/common';
import { useFormats } from '../../i18n/format';
import { Gauge, Tile } from '../../ui/figures';
import { Empty } from '../../ui/states';
import { Pill } from '../../ui/status';
import { OverTime, Ranking, useOwnerColumn, useTotal } from './report-panel';
import { useWords } from './words';

const BUSY = 0.85;

export function Capacity() {
  const [t, c, format, controller] = [useWords(), useCommon(), useFormats(), useOwnerColumn('controller')];
  return (
    <>
      <Ranking
        name="requirements"
        title={t.requirements}
        hint={t.requirementsHint}
        columns={(most) => [
          {
            title: c.requirements,
            cell: ({ requirement }) => (requirement === 'any' ? c.anyController : <span lang="en">{requirement}</span>),
          },
          {
            title: t.totalWait,
            cell: ({ waitTotalSeconds: it }) => (
              <Gauge text={format.seconds(it)} parts={[['warn', it]]} total={most((row) => row.waitTotalSeconds)} />
            ),
          },
          { title: t.medianWait, end: true, minor: true, cell: (row) => format.seconds(row.waitMedianSeconds) },
          { title: t.p95Wait, end: true, minor: true, cell: (row) => format.seconds(row.waitP95Seconds) },
          { title: c.builds, end: true, minor: true, cell: (row) => format.number(row.builds) },
          { title: t.waitingNow, end: true, minor: true, cell: (row) => format.number(row.waitingNow) },
          {
            title: t.meeting,
            end: true,
            minor: true,
            cell: ({ controllers, slots }) =>
              controllers ? t.supply({ controllers, slots: slots ?? 0 }) : <Pill tone="bad">{c.none}</Pill>,
          },
        ]}
      />
      <div className="columns">
        <OverTime
          name="utilisation"
          title={t.utilisation}
          hint={t.utilisationHint}
          kind="lines"
          unit="share"
          series={[[t.utilisation, 'busy', (row) => row.utilisation]]}
        />
        <Ranking
          name="utilisation"
          title={t.byController}
          groupBy="controller"
          rank={(row) => row.utilisation}
          columns={() => [
            controller,
            {
              title: t.utilisation,
              wide: true,
              cell: ({ utilisation: it }) => (
                <Gauge text={format.percent(it)} parts={[[(it ?? 0) > BUSY ? 'warn' : 'busy', it ?? 0]]} total={1} />
              ),
            },
            { title: t.busy, end: true, minor: true, cell: (row) => format.number(row.busySlotSeconds / 3600) },
          ]}
        />
      </div>
    </>
  );
}

export function Reliability() {
  const [t, format, controller] = [useWords(), useFormats(), useOwnerColumn('controller')];
  const total = useTotal('reliability');
  return (
    <>
      <div className="tiles">
        <Tile label={t.reruns} value={format.number(total?.reruns)} />
        <Tile
          label={t.losses}
          value={format.number(total?.losses)}
          note={total && t.movesNote({ count: total.moves })}
        />
        <Tile
          label={t.downtime}
          value={format.seconds(total?.downSeconds)}
          note={total && t.outagesNote({ count: total.outages ?? 0 })}
        />
        <Tile label={t.warm} value={format.percent(total?.warmRate)} />
      </div>
      <div className="columns">
        <OverTime
          name="reliability"
          title={t.interrupted}
          kind="bars"
          unit="count"
          empty={<Empty icon={Check} tone="good" title={t.noneInterrupted} />}
          series={[
            [t.losses, 'odd', (row) => row.losses],
            [t.moves, 'idle', (row) => row.moves],
          ]}
        />
        <OverTime
          name="reliability"
          title={t.warm}
          kind="lines"
          unit="share"
          series={[[t.warmHint, 'good', (row) => row.warmRate]]}
        />
      </div>
      <Ranking
        name="reliability"
        title={t.eachController}
        groupBy="controller"
        rank={(row) => row.downSeconds}
        columns={(most) => [
          controller,
          {
            title: t.downtime,
            wide: true,
            cell: ({ downSeconds: it }) => (
              <Gauge text={format.seconds(it)} parts={[['bad', it ?? 0]]} total={most((row) => row.downSeconds)} />
            ),
          },
          ...(['outages', 'attempts', 'losses', 'reruns'] as const).map((figure) => ({
            title: t[figure],
            end: true,
            minor: true,
            cell: (row: Record<typeof figure, number | null>) => format.number(row[figure]),
          })),
          { title: t.warm, end: true, minor: true, cell: (row) => format.percent(row.warmRate) },
        ]}
      />
    </>
  );
}
