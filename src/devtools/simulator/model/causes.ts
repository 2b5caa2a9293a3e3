/* Why a run was started. */

export const USER = 'admin';

export type Cause = { kind: 'user' } | { kind: 'timer' } | { kind: 'remote'; address: string; note: string | null };

export function describeCause(cause: Cause): string {
  if (cause.kind === 'user') return `Started by user ${USER}`;
  if (cause.kind === 'timer') return 'Started by timer';
  return `Started by remote host ${cause.address}${cause.note === null ? '' : ` with note: ${cause.note}`}`;
}
