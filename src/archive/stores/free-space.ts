import { statfs } from 'node:fs/promises';
import type { Space } from '../../jenkins/script-calls';

const MOST_RESERVED = 5 * 1024 ** 3;

/** As a user other than root has it. */
export async function spaceAt(folder: string): Promise<Space> {
  const { bavail, blocks, bsize } = await statfs(folder);
  return { free: bavail * bsize, total: blocks * bsize };
}

/** The bytes that copying leaves free, for the database or whatever else shares the disk. */
export const reserveOf = ({ total }: Space, stated: number | undefined): number =>
  stated ?? Math.min(Math.round(total / 10), MOST_RESERVED);
