// A restored database doesn't know which locks were taken after its backup. So whatever holds locks carries short keys of
// their names: a `lock` step in the state of its last reply, and a build that was placed with them in its marker.
import { type Controller, servesTenant } from '../../fleet/controllers/controller.entity';
import { sha256 } from '../../platform/crypto/digest';

const GRANTED = 'granted:';
/** A marker has room for this many keys. */
const MOST_IN_MARKER = 4;
/** No lock has this name, so its key can stand for all of a tenant's. */
const ANY = '';

export const lockKeyOf = (tenant: string, name: string): string => sha256(`${tenant}\n${name}`).slice(0, 8);

export const grantedState = (tenant: string, names: string[]): string =>
  GRANTED + names.map((name) => lockKeyOf(tenant, name)).join();

/** None unless the state is a grant. */
export const keysInState = (told: string | null | undefined): string[] =>
  told?.startsWith(GRANTED) ? told.slice(GRANTED.length).split(',') : [];

export const markerEndingFor = (tenant: string, names: string[]): string =>
  (names.length > MOST_IN_MARKER ? [ANY] : names).map((name) => `-${lockKeyOf(tenant, name)}`).join('');

/** They follow "jsched", the installation, the build, the attempt and the signed random part. */
export const keysInMarker = (marker: string): string[] => marker.split('-').slice(5);

/** What a restore has left a tenant's locks with. */
export interface Forgotten {
  /** A controller that has yet to show what its builds hold. Until then any lock may be held. */
  unheard?: string;
  /** Names the execution that holds the lock without a claim. */
  holderOf(name: string): string | undefined;
}

export function forgottenOf(controllers: Controller[], tenant: string): Forgotten | undefined {
  const affected = controllers.filter(({ forgottenLocks }) => forgottenLocks);
  if (affected.length === 0) return undefined;
  const holders = new Map(affected.flatMap(({ forgottenLocks: it }) => (it === 'unheard' ? [] : (it ?? []))));
  return {
    unheard: affected.find((it) => it.forgottenLocks === 'unheard' && servesTenant(it, tenant))?.name,
    holderOf: (name) => holders.get(lockKeyOf(tenant, name)) ?? holders.get(lockKeyOf(tenant, ANY)),
  };
}
