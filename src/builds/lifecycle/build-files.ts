import { z } from 'zod';
import type { Build } from './build.entity';

export const MAX_FILES = 20;

export const storedFile = z.object({
  id: z.string().describe('The same name and bytes have the same id in a tenant.'),
  name: z.string(),
  size: z.number().describe('In bytes.'),
  sha256: z.string(),
});
export type StoredFile = z.infer<typeof storedFile>;

/** The build's files, by the names of their parameters. */
export const filesOf = ({ files }: Pick<Build, 'files'>): Record<string, StoredFile> =>
  files ? (JSON.parse(files) as Record<string, StoredFile>) : {};

/** The `files` of a submission that has the same files as this build. */
export const fileIdsOf = (build: Pick<Build, 'files'>): Record<string, string> | undefined =>
  build.files ? Object.fromEntries(Object.entries(filesOf(build)).map(([name, { id }]) => [name, id])) : undefined;
