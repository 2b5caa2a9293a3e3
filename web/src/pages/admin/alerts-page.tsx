import { Group, Stack } from '@mantine/core';
import { Check } from 'lucide-react';
import { useData } from '../../api/hooks';
import type { Alert } from '../../api/types';
import { oneOf, useFilters } from '../../app/address';
import { useAlertKinds, useStatuses } from '../../i18n/codes';
import { useCommon } from '../../i18n/common';
import { headingOf } from '../../i18n/words';
import { ChoiceFilter } from '../../ui/filters';
import { Facts, Page, Panel } from '../../ui/layout';
import { Empty, Loaded } from '../../ui/states';
import { Pill, Status, toneOf } from '../../ui/status';
import { Pager, useIdPage } from '../../ui/table';
import { Elapsed, When } from '../../ui/time';
import { useWords } from './words';

const STATES = ['open', 'closed'] as const;

function AlertEntry({ alert }: { alert: Alert }) {
  const [t, kinds, statuses] = [useWords(), useAlertKinds(), useStatuses()];
  const { kind, state, title, detail, action, allClear, openedAt, closedAt, notices } = alert;
  const told = notices.map(({ channel, status, lastError }, index) => (
    <span key={index} title={lastError ?? undefined}>
      <Pill tone={toneOf(status)}>{`${channel} · ${statuses[status]}`}</Pill>
    </span>
  ));
  return (
    <Stack component="li" gap={6}>
      <Group gap="xs">
        <Status code={state} />
        <span className="strong">{headingOf(kinds, kind)}</span>
        <span className="small muted">
          <When at={openedAt} />
          {allClear && (
            <>
              {' '}
              · {t.lasted} <Elapsed from={openedAt} until={closedAt} />
            </>
          )}
        </span>
      </Group>
      <div className="wrap" lang="en">
        <p>{title}</p>
        <p className="muted">{detail}</p>
      </div>
      <Facts
        facts={[
          [t.todo, !allClear && <span lang="en">{action}</span>],
          [t.ended, allClear && <span lang="en">{allClear}</span>],
          [t.told, told.length > 0 && <Group gap={4}>{told}</Group>],
        ]}
      />
    </Stack>
  );
}

export function AlertsPage() {
  const [t, c, statuses] = [useWords(), useCommon(), useStatuses()];
  const query = { state: oneOf(STATES, useFilters().state), ...useIdPage() };
  const alerts = useData(['alerts', query], (api) => api.GET('/api/v1/alerts', { params: { query } }), {
    every: 3000,
    keep: true,
  });
  return (
    <Page title={c.alerts} lead={t.alertsLead}>
      <div className="filters">
        <ChoiceFilter name="state" label={c.status} choices={STATES.map((state) => [state, statuses[state]])} />
      </div>
      <Panel>
        <Loaded query={alerts}>
          {({ items, nextCursor }) => (
            <>
              {items.length === 0 ? (
                <Empty icon={Check} tone="good" title={t.noAlerts}>
                  {t.noAlertsHint}
                </Empty>
              ) : (
                <ul className="rows">
                  {items.map((alert) => (
                    <AlertEntry key={alert.id} alert={alert} />
                  ))}
                </ul>
              )}
              <Pager next={nextCursor} />
            </>
          )}
        </Loaded>
      </Panel>
    </Page>
  );
}
