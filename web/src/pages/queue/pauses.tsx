import { TextInput } from '@mantine/core';
import { CirclePause, Play } from 'lucide-react';
import type { Api } from '../../api/client';
import { usePauses } from '../../api/hooks';
import { type OperationId, useSession } from '../../api/session';
import type { Schemas } from '../../api/types';
import { useCommon } from '../../i18n/common';
import { useFormats } from '../../i18n/format';
import { Action, Dialog } from '../../ui/actions';
import { Notice } from '../../ui/states';
import { useWords } from './words';

type Pause = Schemas['PausePage']['items'][number];
/** With neither a tenant nor a job, the whole fleet. */
type Scope = Pick<Pause, 'tenant' | 'job'>;

const routeOf = ({ tenant, job }: Scope, verb: 'pause' | 'resume'): OperationId =>
  `${job ? 'job' : tenant ? 'tenant' : 'queue'}.${verb}`;

function pause(api: Api, { tenant, job }: Scope, reason: string | null) {
  const body = { reason };
  if (job) return api.POST('/api/v1/jobs/{name}/pause', { params: { path: { name: job } }, body });
  if (tenant) return api.POST('/api/v1/tenants/{name}/pause', { params: { path: { name: tenant } }, body });
  return api.POST('/api/v1/queue/pause', { body });
}

function resume(api: Api, { tenant, job }: Scope) {
  if (job) return api.POST('/api/v1/jobs/{name}/resume', { params: { path: { name: job } } });
  if (tenant) return api.POST('/api/v1/tenants/{name}/resume', { params: { path: { name: tenant } } });
  return api.POST('/api/v1/queue/resume');
}

/** Shows only while the scope is not paused. The notice of a pause has the button that ends it. */
export function PauseButton({ small, ...scope }: Scope & { small?: boolean }) {
  const [t, c] = [useWords(), useCommon()];
  const name = scope.job ?? scope.tenant;
  if (usePauses().data?.items.some(({ tenant, job }) => tenant === scope.tenant && job === scope.job)) return null;
  return (
    <Dialog
      small={small}
      subject={small && name ? name : undefined}
      needs={routeOf(scope, 'pause')}
      icon={CirclePause}
      label={name ? c.pause : t.pauseFleet}
      title={name ? t.pauseTitle({ name }) : t.pauseFleetTitle}
      run={(api, entered) => pause(api, scope, entered('reason') || null)}
    >
      <p>{t.pauseHint}</p>
      <TextInput data-autofocus name="reason" label={c.reason} description={c.shownToWaiting} />
    </Dialog>
  );
}

export function Pauses({ only = () => true }: { only?: (pause: Pause) => boolean }) {
  const [t, c, format, session] = [useWords(), useCommon(), useFormats(), useSession()];
  return usePauses()
    .data?.items.filter(only)
    .map((it) => {
      const { tenant, job, reason, pausedBy, pausedAt } = it;
      const { api } = session.actIn(tenant ?? session.tenant);
      return (
        <Notice
          key={`${tenant}/${job}`}
          tone="warn"
          icon={CirclePause}
          title={job ? t.jobPaused({ name: job }) : tenant ? t.tenantPaused({ name: tenant }) : t.fleetPaused}
          action={
            <Action
              small
              needs={routeOf(it, 'resume')}
              icon={Play}
              label={c.resume}
              subject={job ?? tenant ?? undefined}
              run={() => resume(api, it)}
            />
          }
        >
          {[t.pausedBy({ who: pausedBy, when: format.dateTime(pausedAt) }), reason].filter(Boolean).join(' · ')}
        </Notice>
      );
    });
}
