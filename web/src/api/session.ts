import { createContext, use } from 'react';
import { allows } from '../../../src/gateway/http/access';
import { ACCESS } from '../../generated/access';
import type { Api } from './client';
import type { Me } from './types';

export type OperationId = keyof typeof ACCESS;

export interface Session {
  me: Me;
  /** The tenant that requests act in. */
  tenant: string;
  /** True for an operator who has chosen no tenant: lists then cover all tenants. */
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

/**
 * Whether the token may call a route: the OpenAPI document names the route's access, and the server's own rule decides.
 */
export function useMayCall(): (operation: OperationId) => boolean {
  const { me } = useSession();
  return (operation) => allows(me, ACCESS[operation]);
}
