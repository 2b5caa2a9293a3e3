import { type Caller, DEFAULT_TENANT } from '../gateway/caller';

/** The tenant whose things a caller's lists hold. An operator who names no other sees those of all. */
export const seenTenant = ({ operator, tenant }: Caller): string | undefined =>
  operator && tenant === DEFAULT_TENANT ? undefined : tenant;
