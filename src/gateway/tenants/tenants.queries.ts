import type { Sql } from '../../platform/database/sql';

/** The tenants that share, in the order of their names. One is unconfirmed if it shares only since an upgrade. */
export async function sharingTenants(sql: Sql): Promise<{ name: string; confirmed: boolean }[]> {
  const rows = await sql.rows<{ name: string; shared: number | null }>(
    'SELECT name, shared FROM tenants WHERE shared IS NOT FALSE ORDER BY name',
  );
  return rows.map(({ name, shared }) => ({ name, confirmed: shared !== null }));
}

/** SQL: how many controllers have been admitted with the token `t`. */
export const ADMISSION_COUNT = '(SELECT COUNT(*) FROM admissions a WHERE a.tokenId = t.id)';

/** The enrolment tokens that work, and would admit more controllers. Those of pods are left out. */
export function tokensWithAdmissions(sql: Sql): Promise<{ id: number; name: string; unused: number }[]> {
  return sql.rows(
    `SELECT t.id, t.name, t.controllers - ${ADMISSION_COUNT} AS unused FROM tokens t
     WHERE t.controllers > ${ADMISSION_COUNT} AND t.pod IS NULL AND t.revokedAt IS NULL
       AND (t.expiresAt IS NULL OR t.expiresAt > UTC_TIMESTAMP(3))
     ORDER BY t.id`,
  );
}
