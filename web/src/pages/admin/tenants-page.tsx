import { Checkbox, Group, SimpleGrid, TextInput } from '@mantine/core';
import { Pencil, Plus } from 'lucide-react';
import { Link } from 'wouter';
import { type Api, dataOf } from '../../api/client';
import { useData } from '../../api/hooks';
import type { Tenant } from '../../api/types';
import { useFilters } from '../../app/address';
import { useCommon } from '../../i18n/common';
import { useFormats } from '../../i18n/format';
import { Dialog, type Entered } from '../../ui/actions';
import { Page, Panel } from '../../ui/layout';
import { Status } from '../../ui/status';
import { List, PAGE_SIZE } from '../../ui/table';
import { PauseButton, Pauses } from '../queue/pauses';
import { useWords } from './words';

function bodyOf(entered: Entered) {
  const limit = (name: string) => (entered(name) ? Number(entered(name)) : null);
  return {
    description: entered('description'),
    disabled: Boolean(entered('disabled')),
    weight: Number(entered('weight')),
    maxPriority: Number(entered('maxPriority')),
    maxRunning: limit('maxRunning'),
    backlogLimit: limit('backlogLimit'),
  };
}

/** Without a tenant, it makes one. */
function TenantDialog({ tenant }: { tenant?: Tenant }) {
  const [t, c] = [useWords(), useCommon()];
  async function save(api: Api, entered: Entered) {
    const name = tenant?.name ?? entered('name');
    const request = { params: { path: { name } }, body: bodyOf(entered) };
    // Saving under a name that is taken would overwrite that tenant's limits.
    if (!tenant && (await dataOf(api.POST('/api/v1/tenants/{name}/plan', request))).action !== 'create')
      throw new Error(t.taken({ name }));
    await api.PUT('/api/v1/tenants/{name}', request);
  }
  const button = tenant
    ? { small: true, icon: Pencil, label: t.edit, subject: tenant.name, title: t.editTitle({ name: tenant.name }) }
    : { primary: true, icon: Plus, label: t.newTenant, title: t.newTenant };
  return (
    <Dialog {...button} needs="tenant.save" confirm={c.save} run={save}>
      {!tenant && <TextInput data-autofocus required name="name" label={c.name} description={t.nameHint} />}
      <TextInput name="description" label={t.description} defaultValue={tenant?.description} />
      <TextInput
        required
        type="number"
        min={1}
        name="weight"
        label={t.weight}
        description={t.weightHint}
        defaultValue={tenant?.weight ?? 1}
      />
      <SimpleGrid cols={{ base: 1, xs: 3 }}>
        <TextInput
          required
          type="number"
          min={0}
          max={9}
          name="maxPriority"
          label={t.maxPriority}
          defaultValue={tenant?.maxPriority ?? 9}
        />
        {(['maxRunning', 'backlogLimit'] as const).map((name) => (
          <TextInput
            key={name}
            type="number"
            min={1}
            name={name}
            label={t[name]}
            placeholder={c.unlimited}
            defaultValue={tenant?.[name] ?? ''}
          />
        ))}
      </SimpleGrid>
      {tenant && <Checkbox name="disabled" label={t.refuseTokens} defaultChecked={tenant.disabled} />}
    </Dialog>
  );
}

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
              cell: ({ name, description, disabled }) => (
                <>
                  <span className="strong">{name}</span> {disabled && <Status code="disabled" />}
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
