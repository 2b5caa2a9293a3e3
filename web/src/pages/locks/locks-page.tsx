import { LockOpen } from 'lucide-react';
import { useState } from 'react';
import { Link } from 'wouter';
import { useData } from '../../api/hooks';
import { useSession } from '../../api/session';
import type { Schemas } from '../../api/types';
import { to, useFilters } from '../../app/address';
import { useCommon } from '../../i18n/common';
import { Dialog } from '../../ui/actions';
import { Page, Panel } from '../../ui/layout';
import { BuildLink, buildName, Tags } from '../../ui/links-and-tags';
import { Empty, Notice } from '../../ui/states';
import { Pill } from '../../ui/status';
import { List, PAGE_SIZE } from '../../ui/table';
import { Elapsed } from '../../ui/time';
import { useWords } from './words';

type Lock = Schemas['LockPage']['items'][number];

type Held = { name: string; holder: NonNullable<Lock['holder']> };

const MOST_WAITING = 3;

function State({ holder, reservedBy }: Lock) {
  const t = useWords();
  if (holder?.fateUnknown) return <Pill tone="bad">{t.stuck}</Pill>;
  if (reservedBy) return <Pill tone="warn">{t.reserved({ who: reservedBy })}</Pill>;
  return holder ? <Pill>{t.held}</Pill> : <Pill tone="good">{t.free}</Pill>;
}

function Waiters({ waiting }: Lock) {
  const t = useWords();
  return (
    <>
      {waiting.slice(0, MOST_WAITING).map(({ buildId, job, number, since }, index) => (
        <div key={index}>
          <Link href={to.build(buildId)}>{number === null ? job : buildName({ job, number })}</Link>{' '}
          <span className="small muted">
            <Elapsed from={since} until={null} />
          </span>
        </div>
      ))}
      {waiting.length > MOST_WAITING && (
        <div className="small muted">{t.more({ count: waiting.length - MOST_WAITING })}</div>
      )}
    </>
  );
}

function FreeButton({ name, holder, onFreed }: Held & { onFreed: (held: Held) => void }) {
  const t = useWords();
  const { buildId, controller, fateUnknown } = holder;
  return (
    <Dialog
      small
      danger
      needs="lock.free"
      icon={LockOpen}
      label={t.take}
      subject={name}
      title={t.takeTitle({ name, build: buildName(holder) })}
      run={async (api) => {
        await api.POST('/api/v1/locks/{name}/free', {
          params: { path: { name } },
          body: { buildId, force: !fateUnknown },
        });
        onFreed({ name, holder });
      }}
    >
      <p>{t.takeHint}</p>
      <p>{fateUnknown ? t.stuckHint({ controller }) : t.runningHint}</p>
    </Dialog>
  );
}

export function LocksPage() {
  const [t, c, { tenant }] = [useWords(), useCommon(), useSession()];
  const query = { limit: PAGE_SIZE, cursor: useFilters().cursor };
  const locks = useData(['locks', query], (api) => api.GET('/api/v1/locks', { params: { query } }), { every: 2000 });
  const [freed, setFreed] = useState<Held>();
  return (
    <Page title={c.locks} lead={t.lead({ tenant })}>
      {freed && (
        <Notice tone="warn" title={t.taken({ name: freed.name, build: buildName(freed.holder) })}>
          {t.takenHint({ controller: freed.holder.controller })}
        </Notice>
      )}
      <Panel>
        <List
          query={locks}
          label={c.locks}
          rowKey={({ name }) => name}
          empty={
            <Empty icon={LockOpen} title={t.empty}>
              {t.emptyHint}
            </Empty>
          }
          columns={[
            {
              title: t.lock,
              cell: ({ name, labels }) => (
                <>
                  <div className="strong wrap">{name}</div>
                  {labels.length > 0 && <Tags tags={labels} />}
                </>
              ),
            },
            { title: c.status, cell: (lock) => <State {...lock} /> },
            {
              title: t.holder,
              cell: ({ holder }) =>
                holder && (
                  <>
                    <BuildLink build={{ ...holder, id: holder.buildId }} />
                    <div className="small muted wrap">
                      {[holder.controller, holder.reason].filter(Boolean).join(' · ')}
                    </div>
                  </>
                ),
            },
            {
              title: t.heldFor,
              minor: true,
              cell: ({ holder }) => holder && <Elapsed from={holder.since} until={null} />,
            },
            { title: t.waiting, cell: (lock) => (lock.waiting.length > 0 ? <Waiters {...lock} /> : null) },
            {
              title: c.actions,
              untitled: true,
              end: true,
              // The key closes an open dialog when the lock changes hands.
              cell: ({ name, holder }) =>
                holder ? <FreeButton key={holder.buildId} name={name} holder={holder} onFreed={setFreed} /> : '',
            },
          ]}
        />
      </Panel>
    </Page>
  );
}
