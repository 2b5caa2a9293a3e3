import type { Transaction } from './transaction';

// The statements of a key rotation. They take the table as a value, as they serve every column that holds encrypted text.

export interface EncryptedColumn {
  table: string;
  column: string;
  /** The columns of the primary key. */
  key: string[];
  /** The table may be large, and its key is one number that never changes. Any other table is searched whole. */
  walked?: true;
}

const rowCondition = ({ key }: EncryptedColumn) => key.map((name) => `${name} = ?`).join(' AND ');

/** The next rows of a `walked` table, each with the id of the key that its value is encrypted with. */
export const keyIdsAfter = (
  tx: Transaction,
  { table, column, key: [id] }: EncryptedColumn,
  afterId: number,
  limit: number,
): Promise<{ id: number; keyId: string | null }[]> =>
  tx.rows(
    `SELECT ${id} AS id, LEFT(${column}, 8) AS keyId FROM ${table} FORCE INDEX (PRIMARY)
     WHERE ${id} > ? ORDER BY ${id} LIMIT ?`,
    [afterId, limit],
  );

/** The primary keys of all rows whose value is encrypted with that key. */
export async function rowsEncryptedWith(
  tx: Transaction,
  { table, column, key }: EncryptedColumn,
  keyId: string,
): Promise<unknown[][]> {
  const rows = await tx.rows<object>(`SELECT ${key.join()} FROM ${table} WHERE ${column} LIKE ?`, [`${keyId}.%`]);
  return rows.map((row) => Object.values(row));
}

/** Null if the row is gone or has no value. */
export async function lockEncryptedValue(
  tx: Transaction,
  target: EncryptedColumn,
  rowKey: unknown[],
): Promise<string | null> {
  const statement = `SELECT ${target.column} AS value FROM ${target.table} WHERE ${rowCondition(target)} FOR UPDATE`;
  return (await tx.rows<{ value: string | null }>(statement, rowKey))[0]?.value ?? null;
}

export async function setEncryptedValue(
  tx: Transaction,
  target: EncryptedColumn,
  rowKey: unknown[],
  value: string,
): Promise<void> {
  await tx.execute(`UPDATE ${target.table} SET ${target.column} = ? WHERE ${rowCondition(target)}`, [value, ...rowKey]);
}
