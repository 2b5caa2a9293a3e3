import { Group } from '@mantine/core';
import { Link } from 'wouter';
import { useData } from '../../api/hooks';
import { useFilters } from '../../app/address';
import { useCommon } from '../../i18n/common';
import { useFormats } from '../../i18n/format';
import { Page, Panel } from '../../ui/layout';
import { Pill, Status } from '../../ui/status';
import { List, PAGE_SIZE } from '../../ui/table';
import { PauseButton, Pauses } from '../queue/pauses';
import { TenantDialog } from './tenant-dialog';
import { useWords } from './words';

export function TenantsPage() {
  const [t, c, format] = [useWords(), useCommon(), useFormats()];
  const query = { limit: PAGE_SIZE, cursor: useFilters().cursor };
  const tenants = useData(['tenants', query], (api) => api.GET('/api/v1/tenants', { params: { query } }));
  const limit = (value: number | null) =>
    value === null ? <span className="muted">{c.unlimited}</span> : format.number(value);
  return (
    <Page title={c.tenants} lead={t.tenantsLead} actions={<TenantDialog />}>
      <Pauses only={({ tenant, job }) => tenant !== null && job === null} />
      <Panel>
        <List
          query={tenants}
          label={c.tenants}
          rowKey={({ name }) => name}
          empty={null}
          columns={[
            {
              title: c.tenant,
              cell: ({ name, description, disabled, shared, sharingConfirmed }) => (
                <>
                  <span className="strong">{name}</span> {disabled && <Status code="disabled" />}{' '}
                  {sharingConfirmed ? (
                    <Pill>{shared ? t.shares : t.ownOnes}</Pill>
                  ) : (
                    <Pill tone="warn">{t.sharesUnconfirmed}</Pill>
                  )}
                  <div className="small muted">{description}</div>
                </>
              ),
            },
            { title: t.weight, end: true, cell: ({ weight }) => weight },
            { title: t.maxPriority, end: true, minor: true, cell: ({ maxPriority }) => maxPriority },
            { title: t.maxRunning, end: true, minor: true, cell: ({ maxRunning }) => limit(maxRunning) },
            { title: t.backlogLimit, end: true, minor: true, cell: ({ backlogLimit }) => limit(backlogLimit) },
            {
              title: c.actions,
              untitled: true,
              end: true,
              cell: (tenant) => (
                <Group gap="xs" justify="flex-end">
                  <Link href={`/tokens?tenant=${tenant.name}`} aria-label={`${c.tokens} ${tenant.name}`}>
                    {c.tokens}
                  </Link>
                  <PauseButton small tenant={tenant.name} job={null} />
                  <TenantDialog tenant={tenant} />
                </Group>
              ),
            },
          ]}
        />
      </Panel>
    </Page>
  );
}
