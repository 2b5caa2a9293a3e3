import { Group } from '@mantine/core';
import { Server } from 'lucide-react';
import { useSlots } from '../../api/hooks';
import { useMayCall } from '../../api/session';
import type { ControllerSlots } from '../../api/types';
import { useFilters } from '../../app/address';
import { useCommon } from '../../i18n/common';
import { useFormats } from '../../i18n/format';
import { Gauge } from '../../ui/figures';
import { TextFilter } from '../../ui/filters';
import { Page, Panel } from '../../ui/layout';
import { Empty, Loaded, NoMatch } from '../../ui/states';
import { LongTable } from '../../ui/table';
import { capabilityTags, ControllerLink, Tags } from '../../ui/links-and-tags';
import { ControllerStatus, slotsTaken } from './controller-status';
import { DemoSwitch, DrainOrResumeButton } from './controller-actions';
import { Operations } from './operations';
import { PluginDrift } from './plugins';
import { Pools } from './pools';
import { useWords } from './words';

function Fleet({ controllers }: { controllers: ControllerSlots[] }) {
  const [t, c, format, may] = [useWords(), useCommon(), useFormats(), useMayCall()];
  const search = useFilters().search?.toLowerCase() ?? '';
  const rows = controllers.filter(({ name, capabilities }) =>
    [name, ...capabilityTags(capabilities)].some((text) => text.toLowerCase().includes(search)),
  );
  if (controllers.length === 0)
    return (
      <Empty icon={Server} title={t.noControllers}>
        {t.noControllersHint}
      </Empty>
    );
  if (rows.length === 0) return <NoMatch />;
  return (
    <LongTable
      label={c.controllers}
      rows={rows}
      rowKey={({ name }) => name}
      columns={[
        {
          title: c.controller,
          cell: ({ name, version, simulated }) => (
            <>
              <span className="strong">
                <ControllerLink name={name} />
              </span>
              <div className="small muted nowrap">
                {[version, simulated && c.simulated].filter(Boolean).join(' · ')}
              </div>
            </>
          ),
        },
        { title: c.status, cell: (controller) => <ControllerStatus controller={controller} /> },
        {
          title: t.inUse,
          minor: true,
          cell: (it) => (
            <Gauge parts={[['busy', slotsTaken(it)]]} total={it.slots} text={`${slotsTaken(it)} / ${it.slots}`} />
          ),
        },
        {
          title: t.capabilities,
          minor: true,
          cell: ({ capabilities }) => <Tags tags={capabilityTags(capabilities)} />,
        },
        {
          title: t.disk,
          minor: true,
          cell: ({ disk }) =>
            disk && (
              <Gauge
                parts={[[disk.full ? 'bad' : 'idle', Math.max(0, disk.total - disk.free)]]}
                total={disk.total}
                text={t.diskFree({ size: format.bytes(disk.free) })}
              />
            ),
        },
        may('controller.drain') && {
          title: c.actions,
          untitled: true,
          end: true,
          cell: (controller) => (
            <Group gap={6} justify="flex-end">
              <DemoSwitch inRow name={controller.name} />
              <DrainOrResumeButton inRow controller={controller} />
            </Group>
          ),
        },
      ]}
    />
  );
}

export function ControllersPage() {
  const [t, c, may] = [useWords(), useCommon(), useMayCall()];
  const slots = useSlots();
  return (
    <Page title={c.controllers} lead={t.lead}>
      <div className="filters">
        <TextFilter name="search" label={t.search} />
      </div>
      <Panel>
        <Loaded query={slots}>{({ controllers }) => <Fleet controllers={controllers} />}</Loaded>
      </Panel>
      <Pools />
      {Boolean(slots.data?.controllers.length) && (
        <div className="columns">
          <PluginDrift />
          {may('operation.list') && <Operations />}
        </div>
      )}
    </Page>
  );
}
