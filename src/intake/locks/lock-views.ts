import type { Want } from '../../jobs/wanted-resources';
import type { Lane } from '../../queue/lane';
import { isFateUnknown } from '../../scheduler/locks/claim';
import { lineOf } from '../../scheduler/locks/grant-locks';
import { LockTable, type TenantLocks } from '../../scheduler/locks/lock-table';
import type { LockDto } from './locks.dto';

const MOST_WAITING = 100;

/** Every name of a tenant that is defined, held or waited for, in alphabetical order. */
export function lockViews({ resources, claims, forgotten }: TenantLocks, lanes: Lane[]): LockDto[] {
  const table = new LockTable(resources, forgotten);
  const views = new Map<string, LockDto>();
  const viewOf = (name: string) => {
    const reservedBy = table.reservationOf(name) ?? null;
    const view = views.get(name) ?? { name, labels: [], reservedBy, holder: null, waiting: [] };
    views.set(name, view);
    return view;
  };
  const addWaiter = (wants: Want[], waiter: LockDto['waiting'][number]) => {
    for (const name of new Set(wants.flatMap((want) => table.candidatesOf(want))))
      if (viewOf(name).waiting.length < MOST_WAITING) viewOf(name).waiting.push(waiter);
  };

  for (const { name, labels } of resources) viewOf(name).labels = labels;
  for (const claim of claims) {
    const { buildId, job, number, controller, grantedAt, createdAt, request } = claim;
    const [since, reason] = [(grantedAt ?? createdAt).toISOString(), request.reason ?? null];
    for (const name of claim.names)
      viewOf(name).holder = { buildId, job, number, controller, since, reason, fateUnknown: isFateUnknown(claim) };
  }
  for (const { buildId, job, number, createdAt, request } of lineOf(claims))
    addWaiter(request.wants, { buildId, job, number, since: createdAt.toISOString(), reason: request.reason ?? null });
  for (const { head, job, resources: wanted } of lanes.toSorted((a, b) => a.head.id - b.head.id))
    if (wanted && 'want' in wanted)
      addWaiter([wanted.want], {
        buildId: head.id,
        job: job.name,
        number: null,
        since: new Date(head.since).toISOString(),
        reason: null,
      });
  return [...views.values()].sort((a, b) => (a.name < b.name ? -1 : 1));
}
