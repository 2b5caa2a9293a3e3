import type { Sql } from '../../platform/database/sql';

/** The tenants that share, in the order of their names. One is unconfirmed if it shares only since an upgrade. */
export async function sharingTenants(sql: Sql): Promise<{ name: string; confirmed: boolean }[]> {
  const rows = await sql.rows<{ name: string; shared: number | null }>(
    'SELECT name, shared FROM tenants WHERE shared IS NOT FALSE ORDER BY name',
  );
  return rows.map(({ name, shared }) => ({ name, confirmed: shared !== null }));
}
