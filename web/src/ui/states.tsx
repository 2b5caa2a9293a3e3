import { Button, Skeleton, Stack } from '@mantine/core';
import type { UseQueryResult } from '@tanstack/react-query';
import { CircleAlert, Inbox, Info, type LucideIcon, SearchX } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { Refusal, statusOf } from '../api/client';
import { useCommon } from '../i18n/common';
import { useFormats } from '../i18n/format';
import type { Tone } from './status';

interface StateProps {
  title: string;
  icon?: LucideIcon;
  tone?: Tone;
  action?: ReactNode;
  children?: ReactNode;
}

export function Empty({ title, icon: Icon = Inbox, tone = 'idle', action, children }: StateProps) {
  return (
    <div className="state" data-tone={tone}>
      <Icon size={22} />
      <p className="strong">{title}</p>
      {children && <p className="muted">{children}</p>}
      {action}
    </div>
  );
}

export function NoMatch() {
  const c = useCommon();
  return (
    <Empty icon={SearchX} title={c.noMatch}>
      {c.noMatchHint}
    </Empty>
  );
}

export function Notice({ title, tone = 'busy', icon, action, children }: StateProps) {
  const Icon = icon ?? (tone === 'bad' || tone === 'warn' ? CircleAlert : Info);
  return (
    <div className="notice" data-tone={tone}>
      <Icon size={18} />
      <div className="notice-text">
        <p className="notice-title">{title}</p>
        {children && <div className="wrap">{children}</div>}
      </div>
      {action}
    </div>
  );
}

export function Loading() {
  return (
    <Stack gap="sm" p="md" role="status" aria-busy aria-label={useCommon().loading}>
      {['40%', '100%', '85%'].map((width) => (
        <Skeleton key={width} height={16} width={width} />
      ))}
    </Stack>
  );
}

/** Why a change was refused. */
export function Refused({ error }: { error: Error | null }) {
  const c = useCommon();
  if (!error) return null;
  return (
    <div role="alert">
      <Notice tone="bad" title={statusOf(error) === 0 ? c.unreachable : c.failed}>
        {error.message}
      </Notice>
    </div>
  );
}

export function Failure({ error, retry }: { error: Error; retry: () => unknown }) {
  const c = useCommon();
  const status = statusOf(error);
  const titles: Record<number, string> = { 0: c.unreachable, 403: c.forbidden, 404: c.notFound };
  const id = error instanceof Refusal && error.status >= 500 ? error.problem.requestId : undefined;
  const again = (
    <Button variant="default" size="xs" mt={4} onClick={() => void retry()}>
      {c.retry}
    </Button>
  );
  return (
    <div role="alert">
      <Empty icon={CircleAlert} tone="bad" title={titles[status ?? -1] ?? c.notLoaded} action={again}>
        {[error.message, id && c.requestId({ id })].filter(Boolean).join(' ')}
      </Empty>
    </div>
  );
}

/**
 * Shows a query's data once it is there. If a later request fails, the last data stays in view and is marked as old.
 */
export function Loaded<Data>({
  query,
  children,
}: {
  query: UseQueryResult<Data>;
  children: (data: Data) => ReactNode;
}) {
  const [c, format] = [useCommon(), useFormats()];
  const { data, error, dataUpdatedAt, errorUpdateCount, isPlaceholderData, refetch } = query;
  // A query without data forgets its error at each new try, and the page would blink.
  const [lastError, setLastError] = useState(error);
  if (error && error !== lastError) setLastError(error);
  if (lastError && errorUpdateCount > 0 && (data === undefined || isPlaceholderData))
    return <Failure error={lastError} retry={refetch} />;
  if (data === undefined) return <Loading />;
  return (
    <>
      {error && (
        <div role="status">
          <Notice tone="warn" title={c.stale({ time: format.time(dataUpdatedAt) })}>
            {error.message || c.unreachable}
          </Notice>
        </div>
      )}
      {children(data)}
    </>
  );
}
