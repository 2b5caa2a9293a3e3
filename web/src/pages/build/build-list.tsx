import { Hammer } from 'lucide-react';
import type { ReactNode } from 'react';
import { useData } from '../../api/hooks';
import { useSession } from '../../api/session';
import type { Build, BuildStatus } from '../../api/types';
import { useReasons } from '../../i18n/codes';
import { useCommon } from '../../i18n/common';
import { headingOf } from '../../i18n/words';
import { Empty } from '../../ui/states';
import { Pill, Status } from '../../ui/status';
import { List, useIdPage } from '../../ui/table';
import { BuildLink, ControllerLink } from '../../ui/links-and-tags';
import { Elapsed, When } from '../../ui/time';
import { Cause } from './cause';
import { useWords } from './words';

interface Props {
  filter?: { job?: string; controller?: string; requestedBy?: string; status?: BuildStatus[] };
  /** Shows only this many, and no pages. */
  latest?: number;
  /** For a narrow panel. */
  brief?: boolean;
  empty?: ReactNode;
}

function PlacementCell({ build: { status, waiting, attempts }, brief }: { build: Build; brief?: boolean }) {
  const [t, reasons] = [useWords(), useReasons()];
  const last = attempts.at(-1);
  if (status === 'queued' && waiting && !brief)
    return <span className="muted">{headingOf(reasons, waiting.reason)}</span>;
  if (!last) return <span className="muted">–</span>;
  return (
    <div className="beside">
      <ControllerLink name={last.controller} />
      {attempts.length > 1 && <Pill tone="odd">{t.attempts({ count: attempts.length })}</Pill>}
    </div>
  );
}

/** How long the last attempt ran, which is also what the reports count. */
function ranFor({ attempts }: Build) {
  const last = attempts.at(-1);
  return last?.startedAt && <Elapsed from={last.startedAt} until={last.finishedAt} />;
}

export function BuildList({ filter, latest, brief, empty }: Props) {
  const [t, c, { seesAll }] = [useWords(), useCommon(), useSession()];
  const query = { ...filter, ...useIdPage(latest) };
  const builds = useData(['builds', query], (api) => api.GET('/api/v1/dashboard/builds', { params: { query } }), {
    every: 2000,
    keep: true,
  });
  const nothing = (
    <Empty icon={Hammer} title={t.noBuilds}>
      {t.noBuildsHint}
    </Empty>
  );
  return (
    <List
      query={builds}
      label={c.builds}
      unpaged={latest !== undefined}
      empty={empty || nothing}
      rowKey={({ id }) => id}
      columns={[
        { title: c.build, cell: (build) => <BuildLink build={build} /> },
        { title: c.status, cell: ({ status }) => <Status code={status} /> },
        !brief && seesAll && { title: c.tenant, minor: true, cell: ({ tenant }) => tenant },
        { title: c.controller, minor: true, cell: (build) => <PlacementCell build={build} brief={brief} /> },
        !brief && { title: t.cause, minor: true, cell: (build) => <Cause build={build} /> },
        !brief && {
          title: t.waited,
          end: true,
          minor: true,
          cell: (it) => <Elapsed from={it.createdAt} until={it.startedAt ?? it.finishedAt} />,
        },
        !brief && {
          title: t.ran,
          end: true,
          minor: true,
          cell: ranFor,
        },
        { title: t.submitted, end: true, cell: ({ createdAt }) => <When at={createdAt} /> },
      ]}
    />
  );
}
