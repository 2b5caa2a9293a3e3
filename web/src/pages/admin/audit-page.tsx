import { ScrollText } from 'lucide-react';
import { useData } from '../../api/hooks';
import { useSession } from '../../api/session';
import { useFilters } from '../../app/address';
import { useCommon } from '../../i18n/common';
import { useFormats } from '../../i18n/format';
import { TextFilter } from '../../ui/filters';
import { Code, Page, Panel } from '../../ui/layout';
import { Empty, NoMatch } from '../../ui/states';
import { List, useIdPage } from '../../ui/table';
import { useWords } from './words';

function Details({ details }: { details: unknown }) {
  const fields = Object.keys(details ?? {});
  if (fields.length === 0) return null;
  return (
    <details>
      <summary className="small">{fields.join(', ')}</summary>
      <Code>{JSON.stringify(details, null, 2)}</Code>
    </details>
  );
}

export function AuditPage() {
  const [t, c, format, { tenant }] = [useWords(), useCommon(), useFormats(), useSession()];
  const { actor, action, target } = useFilters();
  const query = { actor, action, target, ...useIdPage() };
  const entries = useData(['audit', query], (api) => api.GET('/api/v1/audit', { params: { query } }), {
    every: 10_000,
    keep: true,
  });
  return (
    <Page title={c.audit} lead={t.auditLead({ tenant })}>
      <div className="filters">
        <TextFilter name="actor" label={t.actor} />
        <TextFilter name="action" label={t.action} placeholder="job.save" />
        <TextFilter name="target" label={t.target} />
      </div>
      <Panel>
        <List
          query={entries}
          label={c.audit}
          rowKey={({ id }) => id}
          empty={(actor ?? action ?? target) ? <NoMatch /> : <Empty icon={ScrollText} title={t.noEntries} />}
          columns={[
            {
              title: t.when,
              cell: ({ at }) => (
                <time className="wide-nowrap" dateTime={at}>
                  {format.dateTime(at)}
                </time>
              ),
            },
            { title: t.actor, cell: (entry) => entry.actor },
            { title: t.action, cell: (entry) => <code>{entry.action}</code> },
            { title: t.target, cell: (entry) => entry.target || null },
            { title: t.details, minor: true, cell: ({ details }) => <Details details={details} /> },
            {
              title: t.address,
              minor: true,
              end: true,
              cell: ({ address }) => <span className="muted">{address}</span>,
            },
          ]}
        />
      </Panel>
    </Page>
  );
}
