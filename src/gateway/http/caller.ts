import { createParamDecorator } from '@nestjs/common';
import type { FastifyRequest } from 'fastify';

export const ROLES = ['admin', 'submitter', 'viewer', 'enrolment'] as const;
export type Role = (typeof ROLES)[number];

export const DEFAULT_TENANT = 'default';

export interface Caller {
  /** The tenant that the request acts in. */
  tenant: string;
  role: Role;
  /** An admin of the default tenant, who runs the fleet and may act in any tenant. */
  operator: boolean;
  /** Null for JSCHED_ADMIN_TOKEN. */
  tokenId: number | null;
  /** `<tenant>/<token name>` */
  name: string;
  /** By these and by its name, the `submitter:` of an input step is judged. */
  groups: string[];
  /** The one pod that its token was made for. */
  pod?: string;
}

export type CallerRequest = FastifyRequest & {
  caller?: Caller;
  /** What to audit, from a route whose path and body don't say it. */
  change?: { target: string; details?: object };
  /** Other tenants whose things it changed, each with the details that its own trail may hold. */
  affectedTenants?: Map<string, object>;
};

export const CurrentCaller = createParamDecorator(
  (_: unknown, context) => context.switchToHttp().getRequest<CallerRequest>().caller,
);

/** For a route by which an operator changes the things of tenants. It enters each, for that tenant's audit trail. */
export const AffectedTenants = createParamDecorator(
  (_: unknown, context) => (context.switchToHttp().getRequest<CallerRequest>().affectedTenants ??= new Map()),
);

/** The tenant whose things a caller's lists hold. An operator who names no other sees those of all. */
export const listedTenant = ({ operator, tenant }: Caller): string | undefined =>
  operator && tenant === DEFAULT_TENANT ? undefined : tenant;
