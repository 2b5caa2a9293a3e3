import { Group, SimpleGrid, TextInput } from '@mantine/core';
import { Pencil, Plus, Trash2 } from 'lucide-react';
import { useState } from 'react';
import type { Api } from '../../api/client';
import { useData } from '../../api/hooks';
import { useSession } from '../../api/session';
import type { Schemas } from '../../api/types';
import { useCommon } from '../../i18n/common';
import { useFormats } from '../../i18n/format';
import { Dialog, type Entered } from '../../ui/actions';
import { Panel } from '../../ui/layout';
import { Empty } from '../../ui/states';
import { List } from '../../ui/table';
import { useWords } from './words';

type Throttle = Schemas['ThrottleDto'];

const LIMITS = ['maxTotal', 'maxPerNode'] as const;

const labelsText = ({ perLabel }: Throttle) =>
  Object.entries(perLabel)
    .map((pair) => pair.join('='))
    .join(', ');

/** A pair without a number is sent as it is, and the API says what is wrong with it. */
function labelsIn(text: string): Throttle['perLabel'] {
  const pairs = text.split(/[,，]/).flatMap((pair) => (pair.trim() ? [pair.split('=')] : []));
  return Object.fromEntries(pairs.map(([label = '', limit]) => [label.trim(), Number(limit?.trim() || Number.NaN)]));
}

function Fields({ present }: { present?: Throttle }) {
  const [t, c] = [useWords(), useCommon()];
  // The list may be read again while the dialog is open. The etag must stay that of the values shown.
  const [throttle] = useState(present);
  return (
    <>
      {throttle ? (
        <input type="hidden" name="etag" value={throttle.etag} />
      ) : (
        <TextInput data-autofocus required name="name" label={c.name} description={t.throttleNameHint} />
      )}
      <SimpleGrid cols={{ base: 1, xs: 2 }}>
        {LIMITS.map((name) => (
          <TextInput
            key={name}
            type="number"
            min={0}
            name={name}
            label={t[name]}
            placeholder={c.unlimited}
            defaultValue={throttle?.[name] || ''}
          />
        ))}
      </SimpleGrid>
      <TextInput
        name="perLabel"
        label={t.perLabel}
        description={t.perLabelHint}
        defaultValue={throttle && labelsText(throttle)}
      />
    </>
  );
}

/** Edits a category, or without one states a new one. */
function ThrottleDialog({ throttle }: { throttle?: Throttle }) {
  const [t, c] = [useWords(), useCommon()];
  const save = (api: Api, entered: Entered) =>
    api.PUT('/api/v1/throttles/{name}', {
      params: {
        path: { name: throttle?.name ?? entered('name') },
        header: throttle ? { 'If-Match': entered('etag') } : { 'If-None-Match': '*' },
      },
      body: {
        maxTotal: Number(entered('maxTotal')),
        maxPerNode: Number(entered('maxPerNode')),
        perLabel: labelsIn(entered('perLabel')),
      },
    });
  const button = throttle
    ? { icon: Pencil, label: t.editThrottle, subject: throttle.name, title: t.throttleTitle({ name: throttle.name }) }
    : { icon: Plus, label: t.newThrottle, title: t.newThrottle };
  return (
    <Dialog small {...button} needs="throttle.save" confirm={c.save} run={save}>
      <Fields present={throttle} />
    </Dialog>
  );
}

function Actions({ throttle }: { throttle: Throttle }) {
  const t = useWords();
  const { name } = throttle;
  return (
    <Group gap="xs" justify="flex-end">
      <ThrottleDialog throttle={throttle} />
      <Dialog
        small
        danger
        icon={Trash2}
        label={t.deleteThrottle}
        subject={name}
        title={t.deleteThrottleTitle({ name })}
        needs="throttle.delete"
        run={(api) => api.DELETE('/api/v1/throttles/{name}', { params: { path: { name } } })}
      >
        <p>{t.deleteThrottleHint}</p>
      </Dialog>
    </Group>
  );
}

export function Throttles() {
  const [t, c, format, { tenant }] = [useWords(), useCommon(), useFormats(), useSession()];
  const query = useData(['throttles'], (api) => api.GET('/api/v1/throttles'), { every: 10_000 });
  return (
    <Panel title={t.throttles} hint={t.throttlesHint({ tenant })} aside={<ThrottleDialog />}>
      <List
        unpaged
        query={query}
        label={t.throttles}
        rowKey={({ name }) => name}
        empty={<Empty title={t.noThrottles}>{t.noThrottlesHint}</Empty>}
        columns={[
          { title: c.name, cell: ({ name }) => <span className="wrap">{name}</span> },
          ...LIMITS.map((limit) => ({
            title: t[limit],
            end: true,
            cell: (throttle: Throttle) => (throttle[limit] ? format.number(throttle[limit]) : c.unlimited),
          })),
          { title: t.perLabel, minor: true, cell: (throttle) => labelsText(throttle) || null },
          { title: c.actions, untitled: true, end: true, cell: (throttle) => <Actions throttle={throttle} /> },
        ]}
      />
    </Panel>
  );
}
