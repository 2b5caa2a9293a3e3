import type { WholeUpload } from '../../builds/files/uploads.repository';
import { overFileLimit } from '../../builds/files/uploads.service';
import { Problem } from '../../gateway/http/problem';
import type { Submission } from './submission';

/** The uploads that a batch of submissions names, by id, and the limit on those of one build. */
export interface KnownUploads {
  byId: Map<string, WholeUpload>;
  limit: number;
}

export const uploadIdsIn = (submissions: Submission[]): string[] =>
  submissions.flatMap(({ body }) => (body.files ? Object.values(body.files) : []));

/** The value of `builds.files`. Throws a `Problem` unless the tenant has each upload. */
export function filesColumn({ caller, body, rebuildOf }: Submission, { byId, limit }: KnownUploads): string | null {
  const files = Object.entries(body.files ?? {}).map(([parameter, id]) => {
    const upload = byId.get(id);
    if (upload?.tenant !== caller.tenant) {
      const message = 'names no upload. One that no build uses is deleted after a day; upload the file again';
      throw Problem.field(`files.${parameter}`, message, 404, 'not_found');
    }
    return [parameter, { id, name: upload.name, size: upload.size, sha256: upload.sha256 }] as const;
  });
  if (files.length === 0) return null;
  // A rebuild's files were taken once, whatever the limit is now.
  if (!rebuildOf && files.reduce((all, [, { size }]) => all + size, 0) > limit) throw overFileLimit(limit);
  return JSON.stringify(Object.fromEntries(files));
}
