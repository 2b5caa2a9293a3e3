import { createParamDecorator } from '@nestjs/common';
import type { FastifyRequest } from 'fastify';
import { DEFAULT_TENANT, type Permissions } from './access';

/** Who made a request. */
export interface Caller extends Permissions {
  /** Null for JSCHED_ADMIN_TOKEN. */
  tokenId: number | null;
  /** `<tenant>/<token name>` */
  name: string;
  /** The `submitter:` of an input step is matched against these groups and the name. */
  groups: string[];
}

/** A caller's name as Jenkins knows a user: without the tenant. */
export const userNameOf = (name: string): string => name.slice(name.indexOf('/') + 1);

export type CallerRequest = FastifyRequest & {
  caller?: Caller;
  /** What to audit, from a route whose path and body don't say it. */
  change?: { target: string; details?: object };
  /** Other tenants whose things the request changed, each with the details for that tenant's audit trail. */
  affectedTenants?: Map<string, object>;
};

export const CurrentCaller = createParamDecorator(
  (_: unknown, context) => context.switchToHttp().getRequest<CallerRequest>().caller,
);

/** For a route by which an operator changes the things of tenants. The route enters each in this map, for that tenant's audit trail. */
export const AffectedTenants = createParamDecorator(
  (_: unknown, context) => (context.switchToHttp().getRequest<CallerRequest>().affectedTenants ??= new Map()),
);

/** The tenant whose things a caller's lists hold. An operator who names no other sees those of all. */
export const listedTenant = ({ operator, tenant }: Caller): string | undefined =>
  operator && tenant === DEFAULT_TENANT ? undefined : tenant;
