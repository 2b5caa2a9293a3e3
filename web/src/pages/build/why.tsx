import { Hourglass } from 'lucide-react';
import { useData } from '../../api/hooks';
import { useSession } from '../../api/session';
import type { Build, Waiting, Why } from '../../api/types';
import { useReasons } from '../../i18n/codes';
import { useCommon } from '../../i18n/common';
import { useFormats } from '../../i18n/format';
import { headingOf } from '../../i18n/words';
import { Tile } from '../../ui/figures';
import { Panel } from '../../ui/layout';
import { Notice } from '../../ui/states';
import { Pill } from '../../ui/status';
import { LongTable } from '../../ui/table';
import { ControllerLink, Reason } from '../../ui/links-and-tags';
import { useNow } from '../../ui/time';
import { useWords } from './words';

/**
 * Why a build waits. An operator's queue holds the builds of all tenants, so the request is made in the build's own
 * tenant.
 */
export function useWhy({ id, tenant, status }: Build, every: number) {
  const { api } = useSession().actIn(tenant);
  return useData(['why', id], () => api.GET('/api/v1/builds/{id}/why', { params: { path: { id } } }), {
    every,
    enabled: status === 'queued',
  });
}

export function useEstimate(estimate: Why['estimate'] | undefined): { when?: string; note?: string | null } {
  const [t, format, now] = [useWords(), useFormats(), useNow()];
  if (!estimate) return {};
  const { startsAt, controller, unknown } = estimate;
  if (!startsAt) return { when: t.unknown, note: unknown };
  const when = Date.parse(startsAt) - now < 2000 ? t.anyMoment : format.fromNow(startsAt, now);
  return { when, note: [format.time(startsAt), controller].filter(Boolean).join(' · ') };
}

const verdictRankOf = ({ objection }: Why['controllers'][number]) =>
  !objection ? 2 : objection.reason === 'no_match' ? 0 : 1;

export function Verdicts({ verdicts }: { verdicts: Why['controllers'] }) {
  const [t, c] = [useWords(), useCommon()];
  return (
    <LongTable
      size={8}
      label={t.verdicts}
      rows={verdicts.toSorted((a, b) => verdictRankOf(b) - verdictRankOf(a))}
      rowKey={({ controller }) => controller}
      columns={[
        {
          title: c.controller,
          cell: ({ controller, warm }) => (
            <div className="beside">
              <ControllerLink name={controller} />
              {warm && <Pill tone="good">{t.warm}</Pill>}
            </div>
          ),
        },
        {
          title: c.status,
          cell: ({ objection }) =>
            objection ? (
              <Reason waiting={objection} heading={objection.reason === 'no_match' ? t.unfit : undefined} />
            ) : (
              t.fits
            ),
        },
        { title: t.freeSlots, end: true, minor: true, cell: ({ freeSlots }) => freeSlots },
      ]}
    />
  );
}

export function WhyItWaits({ build, waiting }: { build: Build; waiting: Waiting }) {
  const [t, c, reasons, format] = [useWords(), useCommon(), useReasons(), useFormats()];
  const { data } = useWhy(build, 3000);
  const why = build.status === 'queued' ? data : undefined;
  const { when, note } = useEstimate(why?.estimate);
  const ahead = why?.ahead && why.ahead.ofTenant + (why.ahead.ofOthers ?? 0);
  return (
    <>
      <Notice tone="warn" icon={Hourglass} title={headingOf(reasons, waiting.reason)}>
        {waiting.message}
      </Notice>
      {why && (
        <div className="tiles">
          <Tile label={t.expected} value={when} note={note} />
          <Tile label={t.ahead} value={format.number(ahead)} />
          <Tile label={c.priority} value={build.priority} note={t.priorityHint} />
        </div>
      )}
      {why && why.controllers.length > 0 && (
        <Panel title={t.verdicts}>
          <Verdicts verdicts={why.controllers} />
        </Panel>
      )}
    </>
  );
}
