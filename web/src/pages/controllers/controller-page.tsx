import { Link } from 'wouter';
import { useData, useSlots } from '../../api/hooks';
import { useReport } from '../../api/reports';
import { useMayCall } from '../../api/session';
import type { Controller, ControllerSlots } from '../../api/types';
import { to } from '../../app/address';
import { useStatuses } from '../../i18n/codes';
import { useCommon } from '../../i18n/common';
import { useFormats } from '../../i18n/format';
import { Meter, Tile } from '../../ui/figures';
import { Facts, Page, Panel, SeeAll } from '../../ui/layout';
import { Loaded, Notice } from '../../ui/states';
import { Pill, toneOf } from '../../ui/status';
import { Tags, toolTags } from '../../ui/links-and-tags';
import { BuildList } from '../build/build-list';
import { ControllerStatus, slotsTaken } from './controller-status';
import { ApproveNewUrl, DemoSwitch, DrainOrResumeButton, MaintenanceButtons } from './controller-actions';
import { Features } from './features';
import { Operations } from './operations';
import { Plugins } from './plugins';
import { Slots } from './slots';
import { useWords } from './words';

function Notices({ controller }: { controller: Controller }) {
  const [t, statuses, format] = [useWords(), useStatuses(), useFormats()];
  const { state, problem, name, approved, proposedUrl, drain, paused, keptOut, warnings } = controller;
  return (
    <>
      {problem && (
        <Notice tone={toneOf(state)} title={statuses[state]}>
          {problem}
        </Notice>
      )}
      {!approved && (
        <Notice tone="warn" title={statuses.unapproved}>
          {t.unapprovedHint}
        </Notice>
      )}
      {proposedUrl && (
        <Notice tone="warn" title={t.proposedTitle}>
          <p className="wrap">{t.proposedHint({ url: proposedUrl })}</p>
          <ApproveNewUrl name={name} url={proposedUrl} />
        </Notice>
      )}
      {drain && (
        <Notice tone="warn" title={drain.by ? t.drainedBy({ who: drain.by }) : statuses.drained}>
          <p>{drain.reason ?? t.drainHint}</p>
          {drain.deadline && controller.builds > 0 && <p>{t.movesAt({ time: format.dateTime(drain.deadline) })}</p>}
        </Notice>
      )}
      {paused && (
        <Notice tone="warn" title={statuses.paused}>
          {paused}
        </Notice>
      )}
      {keptOut && (
        <Notice tone="warn" title={statuses.keptOut}>
          {keptOut.reason}
        </Notice>
      )}
      {warnings.length > 0 && (
        <Notice title={t.warning}>
          {warnings.map((warning) => (
            <p key={warning}>{warning}</p>
          ))}
        </Notice>
      )}
    </>
  );
}

function Figures({ controller: { name, slots, disk }, live }: { controller: Controller; live?: ControllerSlots }) {
  const [t, format] = [useWords(), useFormats()];
  const week = { controller: name, since: '7d', groupBy: 'none' };
  const [utilisation, reliability] = [useReport('utilisation', week), useReport('reliability', week)];
  const used = utilisation.data?.total.utilisation;
  const { downSeconds, outages } = reliability.data?.total ?? {};
  const taken = live && slotsTaken(live);
  return (
    <div className="tiles">
      <Tile label={t.inUse} value={taken} outOf={format.number(slots)}>
        <Meter parts={[['busy', taken ?? 0]]} total={slots} />
      </Tile>
      <Tile
        label={t.freeDisk}
        value={disk && format.bytes(disk.free)}
        outOf={disk?.total ? format.bytes(disk.total) : undefined}
        note={!disk && t.diskUnknown}
      >
        {disk && disk.total > 0 && <Meter parts={[[disk.full ? 'bad' : 'good', disk.free]]} total={disk.total} />}
      </Tile>
      <Tile from={utilisation} label={t.utilisation} value={format.percent(used)}>
        <Meter parts={[['busy', used ?? 0]]} total={1} />
      </Tile>
      <Tile
        from={reliability}
        label={t.downtime}
        value={format.seconds(downSeconds)}
        note={typeof outages === 'number' && t.outages({ count: outages })}
      />
    </div>
  );
}

function ControllerDetails({ controller }: { controller: Controller }) {
  const [t, c, format] = [useWords(), useCommon(), useFormats()];
  const { capabilities, tenants, url, username, version, hook, downSince, createdAt } = controller;
  const tags = (all: string[]) => (all.length > 0 ? <Tags tags={all} /> : <span className="muted">{c.none}</span>);
  return (
    <>
      <Panel title={t.capabilities} padded>
        <Facts
          facts={[
            [t.labels, tags(capabilities.labels)],
            [t.languages, tags(capabilities.languages)],
            [t.tools, tags(toolTags(capabilities))],
            [t.keptFor, tenants ? tags(tenants) : t.thoseThatShare],
          ]}
        />
      </Panel>
      <Panel title={t.health} padded>
        <Facts
          facts={[
            [
              t.address,
              <a href={url} target="_blank" rel="noreferrer">
                {url}
              </a>,
            ],
            [t.jenkins, version],
            [t.user, username],
            [t.hook, hook ? c.yes : c.no],
            [t.downSince, downSince && format.dateTime(downSince)],
            [t.registered, format.dateTime(createdAt)],
          ]}
        />
      </Panel>
    </>
  );
}

function ControllerView({ controller }: { controller: Controller }) {
  const [t, c, may] = [useWords(), useCommon(), useMayCall()];
  const { name, plugins } = controller;
  const fleet = useSlots();
  const live = fleet.data?.controllers.find((other) => other.name === name);
  return (
    <Page
      title={name}
      above={<Link href="/controllers">{c.controllers}</Link>}
      badges={
        <>
          <div role="status">
            <ControllerStatus controller={controller} />
          </div>
          {live?.simulated && <Pill tone="odd">{c.simulated}</Pill>}
        </>
      }
      actions={
        <>
          <DemoSwitch name={name} />
          <MaintenanceButtons name={name} />
          <DrainOrResumeButton controller={controller} />
        </>
      }
    >
      <Notices controller={controller} />
      <Figures controller={controller} live={live} />
      <div className="columns" data-narrow>
        <Panel title={c.slots} padded>
          <Loaded query={fleet}>{({ now }) => live && <Slots controller={live} now={now} />}</Loaded>
        </Panel>
        <ControllerDetails controller={controller} />
      </div>
      <Panel title={t.latestBuilds} aside={<SeeAll href={to.builds({ controller: name })} />}>
        <BuildList latest={6} filter={{ controller: name }} />
      </Panel>
      <Features features={controller.features} />
      <div className="columns">
        <Plugins plugins={plugins} />
        {may('operation.list') && <Operations controller={name} />}
      </div>
    </Page>
  );
}

export function ControllerPage({ name }: { name: string }) {
  const controller = useData(
    ['controller', name],
    (api) => api.GET('/api/v1/controllers/{name}', { params: { path: { name } } }),
    { every: 1500 },
  );
  return <Loaded query={controller}>{(read) => <ControllerView controller={read} />}</Loaded>;
}
