// Who may call what. The dashboard imports this file too, so it imports nothing.

export const ROLES = ['admin', 'submitter', 'viewer', 'enrolment'] as const;
export type Role = (typeof ROLES)[number];

export const DEFAULT_TENANT = 'default';

/** What the access rules need to know about a caller. */
export interface Permissions {
  /** The tenant that the request acts in. */
  tenant: string;
  role: Role;
  /** An admin of the default tenant, who runs the fleet and may act in any tenant. */
  operator: boolean;
  /** The one pod that the token was made for. */
  pod?: string;
}

/** The levels of access that a route can ask for. `who` completes "This needs …". */
export const ACCESS = {
  token: { who: 'any token', allows: () => true },
  viewer: { who: 'a viewer, submitter or admin token', allows: ({ role }: Permissions) => role !== 'enrolment' },
  submitter: {
    who: 'a submitter or admin token',
    allows: ({ role }: Permissions) => role === 'submitter' || role === 'admin',
  },
  admin: { who: 'an admin token', allows: ({ role }: Permissions) => role === 'admin' },
  operator: { who: 'an admin token of the tenant "default"', allows: ({ operator }: Permissions) => operator },
  scraper: {
    who: 'a viewer or admin token of the tenant "default"',
    allows: ({ operator, role, tenant }: Permissions) => operator || (role === 'viewer' && tenant === DEFAULT_TENANT),
  },
  enrolment: {
    who: 'an enrolment token, or an admin token of the tenant "default"',
    allows: ({ operator, role, pod }: Permissions) => operator || (role === 'enrolment' && !pod),
  },
  hook: {
    who: 'an enrolment token, that of a pod, or an admin token of the tenant "default"',
    allows: ({ operator, role }: Permissions) => operator || role === 'enrolment',
  },
};

export type Access = keyof typeof ACCESS;

export const allows = (caller: Permissions, access: Access | 'open'): boolean =>
  access === 'open' || ACCESS[access].allows(caller);
