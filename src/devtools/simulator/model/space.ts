import type { Machine } from './jenkins';

/* The simulated disk's used and free space. */

/** Workspaces, jobs, logs and artifacts, at a byte a character. */
export const usedBytes = ({ disk, workspaces }: Machine): number => disk.sizeOf('') + workspaces.sizeOf('/');

export function spaceOf(machine: Machine): { free: number; total: number } {
  const { free, total } = machine.settings.disk;
  return { free: Math.max(0, free - usedBytes(machine)), total };
}
