import { createContext, use } from 'react';
import { ACCESS } from '../../generated/access';
import type { Api } from './client';
import type { Me } from './types';

export type OperationId = keyof typeof ACCESS;

export interface Session {
  me: Me;
  /** The tenant that requests act in. */
  tenant: string;
  /** An operator who has chosen no tenant: lists hold the things of all. */
  seesAll: boolean;
  api: Api;
  actIn: (tenant: string) => Session;
  signOut: () => void;
}

export const SessionContext = createContext<Session | null>(null);

export function useSession(): Session {
  const session = use(SessionContext);
  if (!session) throw new Error('Nobody is signed in.');
  return session;
}

function allows({ role, operator, tenant }: Me, operation: OperationId): boolean {
  const rules = {
    open: true,
    token: true,
    viewer: role !== 'enrolment',
    submitter: role === 'submitter' || role === 'admin',
    admin: role === 'admin',
    operator,
    enrolment: operator,
    hook: operator,
    scraper: operator || (role === 'viewer' && tenant === 'default'),
  };
  return rules[ACCESS[operation]];
}

/** Whether the token may call a route, by what the OpenAPI document says of it. */
export function useMay(): (operation: OperationId) => boolean {
  const { me } = useSession();
  return (operation) => allows(me, operation);
}
