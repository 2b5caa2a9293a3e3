import { Check } from 'lucide-react';
import { useData, useJobVersion } from '../../api/hooks';
import { SessionContext, useSession } from '../../api/session';
import type { Build } from '../../api/types';
import { useReasons } from '../../i18n/codes';
import { useCommon } from '../../i18n/common';
import { headingOf } from '../../i18n/words';
import { Empty } from '../../ui/states';
import { List, useIdPage } from '../../ui/table';
import { BuildLink, Reason, Requirements } from '../../ui/links-and-tags';
import { Elapsed } from '../../ui/time';
import { useEstimate, useWhy } from '../build/why';
import { useWords } from './words';

/** Each lane in view asks for its own estimate. */
const LANES_A_PAGE = 15;

function ExpectedStart({ build }: { build: Build }) {
  const { when = '–', note } = useEstimate(useWhy(build, 5000).data?.estimate);
  return <span title={note ?? undefined}>{when}</span>;
}

function LaneRequirements({ build: { job, jobVersion, requires } }: { build: Build }) {
  const { data } = useJobVersion(job, jobVersion);
  return data && <Requirements requires={data.requires} narrowed={requires} />;
}

/** A row for each lane, however many builds wait in it. With `oldest`, only that many, and in brief. */
export function Lanes({ oldest }: { oldest?: number }) {
  const [t, c, reasons, { seesAll, actIn }] = [useWords(), useCommon(), useReasons(), useSession()];
  const query = useIdPage(oldest ?? LANES_A_PAGE);
  const lanes = useData(['lanes', query], (api) => api.GET('/api/v1/queue/lanes', { params: { query } }), {
    every: 2000,
    keep: true,
  });
  const full = oldest === undefined;
  return (
    <List
      query={lanes}
      label={t.lanes}
      unpaged={!full}
      rowKey={({ head }) => head.id}
      empty={
        <Empty icon={Check} tone="good" title={t.empty}>
          {t.emptyHint}
        </Empty>
      }
      columns={[
        {
          title: t.head,
          cell: ({ head, builds }) => (
            <>
              <BuildLink build={head} />
              {builds > 1 && <div className="small muted">{t.behind({ count: builds - 1 })}</div>}
            </>
          ),
        },
        full && seesAll && { title: c.tenant, minor: true, cell: ({ head }) => head.tenant },
        {
          title: t.why,
          cell: ({ head: { waiting } }) =>
            waiting && (full ? <Reason waiting={waiting} /> : headingOf(reasons, waiting.reason)),
        },
        full && {
          title: c.requirements,
          minor: true,
          cell: ({ head }) => (
            <SessionContext value={actIn(head.tenant)}>
              <LaneRequirements build={head} />
            </SessionContext>
          ),
        },
        full && { title: c.priority, minor: true, end: true, cell: ({ head }) => head.priority },
        { title: t.waited, minor: full, end: true, cell: ({ head }) => <Elapsed from={head.createdAt} /> },
        full && { title: t.expected, end: true, cell: ({ head }) => <ExpectedStart build={head} /> },
      ]}
    />
  );
}
