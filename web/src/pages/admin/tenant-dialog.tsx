import { Checkbox, NativeSelect, Radio, SimpleGrid, Stack, TextInput } from '@mantine/core';
import { Pencil, Plus } from 'lucide-react';
import { useState } from 'react';
import { type Api, statusOf } from '../../api/client';
import type { Tenant } from '../../api/types';
import { oneOf } from '../../app/address';
import { useCommon } from '../../i18n/common';
import { Dialog, type Entered } from '../../ui/actions';
import { useWords } from './words';

const ON_LOSS = ['rerun', 'never'] as const;

function bodyOf(entered: Entered) {
  const limit = (name: string) => (entered(name) ? Number(entered(name)) : null);
  return {
    description: entered('description'),
    disabled: Boolean(entered('disabled')),
    shared: entered('shared') ? entered('shared') === 'yes' : undefined,
    weight: Number(entered('weight')),
    maxPriority: Number(entered('maxPriority')),
    maxRunning: limit('maxRunning'),
    backlogLimit: limit('backlogLimit'),
    onLoss: oneOf(ON_LOSS, entered('onLoss')) ?? null,
  };
}

function Fields({ present }: { present?: Tenant }) {
  const [t, c] = [useWords(), useCommon()];
  // The page may read the tenant again while the dialog is open. The etag must stay that of the values shown.
  const [tenant] = useState(present);
  // If sharing is unconfirmed, neither choice is selected, so that saving another field doesn't confirm it.
  const sharing = tenant?.sharingConfirmed === false ? undefined : tenant?.shared ? 'yes' : 'no';
  return (
    <>
      {tenant ? (
        <input type="hidden" name="etag" value={tenant.etag} />
      ) : (
        <TextInput data-autofocus required name="name" label={c.name} description={t.nameHint} />
      )}
      <TextInput name="description" label={t.description} defaultValue={tenant?.description} />
      <Radio.Group name="shared" label={t.runsOn} description={!sharing && t.unconfirmedHint} defaultValue={sharing}>
        <Stack gap="xs" mt="xs">
          <Radio value="no" label={t.ownOnly} description={t.ownOnlyHint} />
          <Radio value="yes" label={t.sharedToo} description={t.sharedTooHint} />
        </Stack>
      </Radio.Group>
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
      <NativeSelect
        name="onLoss"
        label={t.onLoss}
        description={t.onLossHint}
        defaultValue={tenant?.onLoss ?? ''}
        data={[{ value: '', label: t.onLossUnset }, ...ON_LOSS.map((value) => ({ value, label: t[`${value}OnLoss`] }))]}
      />
      {tenant && <Checkbox name="disabled" label={t.refuseTokens} defaultChecked={tenant.disabled} />}
    </>
  );
}

/** Edits a tenant, or without one creates a new tenant. */
export function TenantDialog({ tenant }: { tenant?: Tenant }) {
  const [t, c] = [useWords(), useCommon()];
  async function save(api: Api, entered: Entered) {
    const name = tenant?.name ?? entered('name');
    const header = tenant ? { 'If-Match': entered('etag') } : { 'If-None-Match': '*' };
    try {
      await api.PUT('/api/v1/tenants/{name}', { params: { path: { name }, header }, body: bodyOf(entered) });
    } catch (error) {
      throw statusOf(error) === 412 ? new Error((tenant ? t.changedMeanwhile : t.taken)({ name })) : error;
    }
  }
  const button = tenant
    ? { small: true, icon: Pencil, label: t.edit, subject: tenant.name, title: t.editTitle({ name: tenant.name }) }
    : { primary: true, icon: Plus, label: t.newTenant, title: t.newTenant };
  return (
    <Dialog {...button} needs="tenant.save" confirm={c.save} run={save}>
      <Fields present={tenant} />
    </Dialog>
  );
}
