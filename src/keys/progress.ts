import type { Sql } from '../platform/database/sql';
import { placeOf, SEALED_COLUMNS, type SealedColumn } from './sealed-columns';

/** A row of `resealing`. */
export interface Progress {
  place: string;
  afterId: number;
  resealed: number;
  damaged: number;
  done: boolean;
}

/** All sealed columns, in the order in which they are done. */
export async function readProgress(sql: Sql): Promise<{ column: SealedColumn; progress: Progress }[]> {
  const rows = await sql.rows<Progress>('SELECT * FROM resealing');
  return SEALED_COLUMNS.map((column) => {
    const place = placeOf(column);
    const unbegun = { place, afterId: 0, resealed: 0, damaged: 0, done: false };
    return { column, progress: rows.find((row) => row.place === place) ?? unbegun };
  });
}
