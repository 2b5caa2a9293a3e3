import { statfs } from 'node:fs/promises';
import { MB } from './sizes';

export interface Space {
  free: number;
  total: number;
}

const MOST_RESERVED = 5 * 1024 * MB;
/** MariaDB grows a table by up to 4 MB at a time, and needs 12 MB to start. */
const FULL_BELOW = 16 * MB;

/** The space as a user other than root may use it. */
export async function spaceAt(folder: string): Promise<Space> {
  const { bavail, blocks, bsize } = await statfs(folder);
  return { free: bavail * bsize, total: blocks * bsize };
}

/** Whether the folder's disk is too full for a database. False if that can't be read. */
export const isFullAt = (folder: string): Promise<boolean> =>
  spaceAt(folder).then(
    ({ free }) => free < FULL_BELOW,
    () => false,
  );

/** The bytes that artifact transfers leave free, for the database or whatever else shares the disk. */
export const reserveOf = ({ total }: Space, stated: number | undefined): number =>
  stated ?? Math.min(Math.round(total / 10), MOST_RESERVED);
