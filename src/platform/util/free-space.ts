import { statfs } from 'node:fs/promises';
import { MB } from './sizes';

export interface Space {
  free: number;
  total: number;
}

const MOST_RESERVED = 5 * 1024 * MB;
/** MariaDB grows a table by up to 4 MB at a time, and needs 12 MB to start. */
const FULL_BELOW = 16 * MB;

/** As a user other than root has it. */
export async function spaceAt(folder: string): Promise<Space> {
  const { bavail, blocks, bsize } = await statfs(folder);
  return { free: bavail * bsize, total: blocks * bsize };
}

/** Too full for a database. False if it can't be told. */
export const isFullAt = (folder: string): Promise<boolean> =>
  spaceAt(folder).then(
    ({ free }) => free < FULL_BELOW,
    () => false,
  );

/** The bytes that copying leaves free, for the database or whatever else shares the disk. */
export const reserveOf = ({ total }: Space, stated: number | undefined): number =>
  stated ?? Math.min(Math.round(total / 10), MOST_RESERVED);
