import { nextIdOf, type Sql } from './sql';

/** Raises the table's AUTO_INCREMENT counter, so that the next `count` ids are never given out. Like all DDL, it commits at once. */
export async function skipIds(sql: Sql, table: string, count: number): Promise<void> {
  await sql.execute(`ALTER TABLE ${table} AUTO_INCREMENT = ${(await nextIdOf(sql, table)) + count}`);
}
