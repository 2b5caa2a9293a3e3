import { z } from 'zod';
import { dtoOf } from '../../gateway/http/dto';
import { time, wholeNumber } from '../../gateway/http/fields';
import { pageSchema } from '../../gateway/http/paging';
import { TRANSFER_STATUSES } from './records/artifact-transfer.entity';

export class ArtifactPath extends dtoOf(
  z.object({ id: wholeNumber(1), path: z.string().max(4096).describe('A "/" in it is written %2F.') }),
) {}

const artifact = z.object({
  path: z.string(),
  name: z.string(),
  url: z.string(),
  state: z
    .enum(['pending', 'copying', 'copied', 'skipped', 'failed', 'discarded'])
    .nullable()
    .describe('Of its copy in the artifact store; `skipped` is past a limit. Null if none was asked for.'),
  size: z.number().nullable().describe('In bytes. Jenkins tells it only when the file is fetched.'),
  copiedBytes: z.number(),
  sha256: z.string().nullable(),
  reason: z.string().nullable().describe('Why it is skipped, failed or discarded.'),
});

const copy = z.object({
  status: z
    .enum(TRANSFER_STATUSES)
    .describe("`partial`: all that the limits allow is copied. `discarded`: by the job's rule."),
  reason: z.string().nullable().describe('Why the last try failed, or why not all is copied.'),
  files: z.number().nullable().describe('Null until the controller has listed them.'),
  copiedFiles: z.number(),
  copiedBytes: z.number(),
  requestedAt: time,
  retryAt: time.nullable(),
  finishedAt: time.nullable(),
});

export class ArtifactPage extends dtoOf(
  pageSchema(artifact).extend({ copy: copy.nullable().describe('Null if no copy was asked for.') }),
) {}
export class ArtifactCopyDto extends dtoOf(copy) {}

export type ArtifactView = z.output<typeof artifact>;
