import { Group, Stack } from '@mantine/core';
import { Wrench } from 'lucide-react';
import { readFirstItems, useData } from '../../api/hooks';
import type { Operation } from '../../api/types';
import { useCommon } from '../../i18n/common';
import { useFormats } from '../../i18n/format';
import { Action } from '../../ui/actions';
import { Panel } from '../../ui/layout';
import { Empty, Loaded } from '../../ui/states';
import { Pill, Status } from '../../ui/status';
import { LongTable } from '../../ui/table';
import { ControllerLink } from '../../ui/links-and-tags';
import { When } from '../../ui/time';
import { useOperationKinds, useWords } from './words';

const MAX_SHOWN = 5;

/** A list of operations leaves out what each has cleaned. */
function Cleaned({ id, controller }: { id: number; controller: string }) {
  const [t, c, kinds, format] = [useWords(), useCommon(), useOperationKinds(), useFormats()];
  const { data } = useData(['operation', id], (api) =>
    api.GET('/api/v1/operations/{id}', { params: { path: { id } } }),
  );
  const rows = data?.steps.find((step) => step.controller === controller)?.cleaned ?? [];
  if (rows.length === 0) return null;
  return (
    <details>
      <summary>{t.cleaned}</summary>
      <LongTable
        label={t.cleaned}
        rows={rows}
        columns={[
          { title: c.job, cell: ({ job }) => job },
          { title: t.what, cell: ({ what }) => kinds[what] },
          { title: c.reason, minor: true, cell: ({ why, spared }) => spared ?? why },
          { title: t.size, end: true, cell: ({ bytes }) => format.bytes(bytes) },
        ]}
      />
    </details>
  );
}

function OperationEntry({ operation, controller }: { operation: Operation; controller?: string }) {
  const [t, kinds] = [useWords(), useOperationKinds()];
  const { id, kind, status, reason, dryRun, plugins, steps, createdBy, createdAt } = operation;
  const done = steps.filter(({ phase }) => phase === 'done').length;
  const telling = steps.filter((step) =>
    controller ? step.controller === controller : steps.length === 1 || !['done', 'waiting'].includes(step.phase),
  );
  return (
    <Stack component="li" gap={6}>
      <Group gap="xs">
        <h3>{kinds[kind]}</h3>
        <Status code={status} />
        {dryRun && <Pill>{t.preview}</Pill>}
        <span className="small muted">
          <When at={createdAt} /> · {t.by({ who: createdBy })}
          {steps.length > 1 && ` · ${t.stepsDone({ done, count: steps.length })}`}
        </span>
        {id !== null && status === 'running' && (
          <Action
            small
            needs="operation.cancel"
            label={t.stop}
            subject={kinds[kind]}
            run={(api) => api.POST('/api/v1/operations/{id}/cancel', { params: { path: { id } } })}
          />
        )}
      </Group>
      {plugins.length > 0 && (
        <code className="wrap">{plugins.map(({ name, version }) => `${name} ${version}`).join(', ')}</code>
      )}
      {reason && <p className="wrap">{reason}</p>}
      {telling.slice(0, MAX_SHOWN).map((step) => (
        <Group key={step.controller} gap="xs" className="small">
          {!controller && <ControllerLink name={step.controller} />}
          {steps.length > 1 || status === 'running' ? <Status code={step.phase} /> : null}
          <span className="muted wrap">{step.note}</span>
        </Group>
      ))}
      {controller && id !== null && kind === 'clean' && status !== 'running' && (
        <Cleaned id={id} controller={controller} />
      )}
    </Stack>
  );
}

/** The latest operations of the fleet, or of one controller. */
export function Operations({ controller }: { controller?: string }) {
  const t = useWords();
  const operations = useData(
    ['operations'],
    (api) => readFirstItems(50, (query) => api.GET('/api/v1/operations', { params: { query } })),
    {
      every: (read) => (read?.items.some(({ status }) => status === 'running') ? 1000 : 5000),
    },
  );
  const concerns = ({ steps }: Operation) => !controller || steps.some((step) => step.controller === controller);
  return (
    <Panel title={t.operations}>
      <Loaded query={operations}>
        {({ items }) =>
          items.some(concerns) ? (
            <ul className="rows">
              {items
                .filter(concerns)
                .slice(0, MAX_SHOWN)
                .map((operation) => (
                  <OperationEntry key={operation.id} operation={operation} controller={controller} />
                ))}
            </ul>
          ) : (
            <Empty icon={Wrench} title={t.noOperations}>
              {t.noOperationsHint}
            </Empty>
          )
        }
      </Loaded>
    </Panel>
  );
}
