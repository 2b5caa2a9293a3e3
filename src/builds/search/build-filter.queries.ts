import { jobNameKey } from '../../jenkins/syntax/job-name';
import { digest } from '../../platform/crypto/digest';
import type { BuildFilter } from '../lifecycle/builds.dto';

/** A group is its tenant's own, and letter case makes no difference to it. */
export const groupKeyOf = (tenant: string, name: string): string => digest(tenant, jobNameKey(name));

/** Conditions for `whereAll`, on `builds b` and its `jobs j`. */
export function buildFilterConditions(tenant: string, filter: BuildFilter): Record<string, unknown> {
  const tagged = (filter.metadata ?? []).map((entry, index) => [
    `b.id IN (SELECT t${index}.buildId FROM build_tags t${index} WHERE t${index}.tag = ?)`,
    digest(tenant, entry),
  ]);
  return {
    'b.tenant = ?': tenant,
    'j.nameKey = ?': filter.job && jobNameKey(filter.job),
    'b.number = ?': filter.number,
    'b.status IN (?)': filter.status,
    'b.groupKey = ?': filter.group && groupKeyOf(tenant, filter.group),
    'b.requestedBy = ?': filter.requestedBy,
    'b.createdAt >= ?': filter.since,
    'b.createdAt < ?': filter.until,
    'b.id IN (SELECT a.buildId FROM attempts a JOIN controllers c ON c.id = a.controllerId WHERE c.nameKey = ?)':
      filter.controller && jobNameKey(filter.controller),
    ...(Object.fromEntries(tagged) as object),
  };
}
