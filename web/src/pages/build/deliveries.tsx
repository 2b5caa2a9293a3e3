import { Send, Webhook } from 'lucide-react';
import { useData } from '../../api/hooks';
import { useCommon } from '../../i18n/common';
import { Action } from '../../ui/actions';
import { Panel } from '../../ui/layout';
import { Empty } from '../../ui/states';
import { Status } from '../../ui/status';
import { List, useIdPage } from '../../ui/table';
import { When } from '../../ui/time';
import { useWords } from './words';

export function Deliveries({ id }: { id: number }) {
  const [t, c] = [useWords(), useCommon()];
  const query = { build: id, ...useIdPage() };
  const deliveries = useData(['deliveries', query], (api) => api.GET('/api/v1/deliveries', { params: { query } }), {
    every: 3000,
  });
  return (
    <Panel>
      <List
        query={deliveries}
        label={t.deliveries}
        rowKey={(delivery) => delivery.id}
        empty={
          <Empty icon={Webhook} title={t.noDeliveries}>
            {t.noDeliveriesHint}
          </Empty>
        }
        columns={[
          { title: t.event, cell: ({ type }) => <code>{type}</code> },
          { title: c.status, cell: ({ status }) => <Status code={status} /> },
          {
            title: t.receiver,
            minor: true,
            cell: ({ webhook, url }) => (
              <>
                {webhook ?? t.callbackUrl}
                <div className="small muted wrap">{url}</div>
              </>
            ),
          },
          { title: t.answer, minor: true, cell: ({ lastError, lastStatus }) => lastError ?? lastStatus },
          { title: t.tries, end: true, minor: true, cell: ({ tries }) => tries },
          {
            title: t.nextTry,
            end: true,
            minor: true,
            cell: ({ status, nextTryAt }) => (status === 'pending' && nextTryAt ? <When at={nextTryAt} /> : null),
          },
          { title: c.created, end: true, minor: true, cell: ({ createdAt }) => <When at={createdAt} /> },
          {
            title: c.actions,
            untitled: true,
            end: true,
            cell: (delivery) =>
              delivery.status !== 'pending' && (
                <Action
                  small
                  needs="delivery.resend"
                  icon={Send}
                  label={t.resend}
                  subject={delivery.type}
                  run={(api) => api.POST('/api/v1/deliveries/{id}/resend', { params: { path: { id: delivery.id } } })}
                />
              ),
          },
        ]}
      />
    </Panel>
  );
}
