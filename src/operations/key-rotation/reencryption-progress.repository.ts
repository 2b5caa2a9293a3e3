import type { Sql } from '../../platform/database/sql';
import { qualifiedNameOf, ENCRYPTED_COLUMNS, type EncryptedColumn } from './encrypted-columns';

/** A row of `resealing`. */
export interface ReencryptionProgress {
  place: string;
  afterId: number;
  resealed: number;
  damaged: number;
  done: boolean;
}

/** All sealed columns, in the order in which they are done. */
export async function readProgress(sql: Sql): Promise<{ column: EncryptedColumn; progress: ReencryptionProgress }[]> {
  const rows = await sql.rows<ReencryptionProgress>('SELECT * FROM resealing');
  return ENCRYPTED_COLUMNS.map((column) => {
    const place = qualifiedNameOf(column);
    const unbegun = { place, afterId: 0, resealed: 0, damaged: 0, done: false };
    return { column, progress: rows.find((row) => row.place === place) ?? unbegun };
  });
}
