import { jobNameKey } from '../../syntax/job-name';

/** Marks a job on a controller as an installation's copy. It stands in the description, which no script rewrites. */
export interface OwnershipStamp {
  installationId: string;
  jobId: number;
  versionId: number;
  /** Jenkins' "Copy from" copies the stamp too, so it counts only on a job of this name. */
  name: string;
  /** The job existed on the controller before it was imported, so neither it nor its executions are ours to delete. */
  adopted?: boolean;
}

// The scripts in groovy/ match these words too.
const ADOPTED = 'Adopted with its history. ';
const STAMP =
  /(?<!\n)\n*\[Managed by Jenkins Scheduler (\w+), job (\d+), version id (\d+)\. Changes made here are overwritten\. (Adopted with its history\. )?Its name: ([^[\]]+)\]/g;

export function readStamp(description: string, actualName: string): OwnershipStamp | null {
  const [, installationId, jobId, versionId, adopted, name = ''] = [...description.matchAll(STAMP)].at(-1) ?? [];
  if (!installationId || jobNameKey(name) !== jobNameKey(actualName)) return null;
  return { installationId, jobId: Number(jobId), versionId: Number(versionId), name, adopted: Boolean(adopted) };
}

export const withoutStamp = (description: string): string => description.replace(STAMP, '');

export function withStamp(
  description: string,
  { installationId, jobId, versionId, name, adopted }: OwnershipStamp,
): string {
  const stamp = `[Managed by Jenkins Scheduler ${installationId}, job ${jobId}, version id ${versionId}. Changes made here are overwritten. ${adopted ? ADOPTED : ''}Its name: ${name}]`;
  return `${withoutStamp(description)}\n\n${stamp}`.trimStart();
}
