import { Ban, Check, CircleHelp, Clock, LoaderCircle, type LucideIcon, TriangleAlert, X } from 'lucide-react';
import type { ReactNode } from 'react';
import type { BuildStatus } from '../api/types';
import { useStatuses } from '../i18n/codes';

export type Tone = 'good' | 'warn' | 'bad' | 'busy' | 'odd' | 'idle';
export type StatusCode = keyof ReturnType<typeof useStatuses>;

export const BUILD_STATUSES = [
  ...(['queued', 'starting', 'running'] as const),
  ...(['succeeded', 'unstable', 'failed', 'aborted', 'lost', 'expired', 'error'] as const),
] satisfies BuildStatus[];

const CODES: Record<Exclude<Tone, 'idle'>, StatusCode[]> = {
  good: ['succeeded', 'up', 'delivered', 'sent', 'copied', 'done', 'active'],
  warn: ['unstable', 'suspect', 'draining', 'drained', 'unapproved', 'paused', 'keptOut', 'partial', 'refused'],
  bad: ['failed', 'error', 'down', 'diskFull', 'unavailable', 'open'],
  busy: ['starting', 'running', 'copying', 'installing', 'restarting', 'verifying', 'cleaning', 'maintenance'],
  odd: ['lost', 'moved'],
};

/** Each tone has an icon, so that no status is told by its colour alone. */
const ICONS: Record<Tone, LucideIcon> = {
  good: Check,
  warn: TriangleAlert,
  bad: X,
  busy: LoaderCircle,
  odd: CircleHelp,
  idle: Ban,
};
const WAITS: StatusCode[] = ['queued', 'pending', 'waiting', 'planned', 'expired'];

export const toneOf = (code: StatusCode): Tone =>
  (['good', 'warn', 'bad', 'busy', 'odd'] as const).find((tone) => CODES[tone].includes(code)) ?? 'idle';

export function Pill({ tone = 'idle', children }: { tone?: Tone; children: ReactNode }) {
  return (
    <span className="pill" data-tone={tone}>
      {children}
    </span>
  );
}

export function Status({ code }: { code: StatusCode }) {
  const tone = toneOf(code);
  const Icon = WAITS.includes(code) ? Clock : code === 'closed' ? Check : ICONS[tone];
  return (
    <Pill tone={tone}>
      <Icon size={12} strokeWidth={3} className={tone === 'busy' ? 'spin' : undefined} />
      {useStatuses()[code]}
    </Pill>
  );
}
